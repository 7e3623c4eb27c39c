# docker compose up -d                      Reacher and Postgres, on 127.0.0.1:3000
# docker compose --profile https up -d      also public https at PUBLIC_URL
# docker compose --profile tailscale up -d  also a way onto the tailnet
# Settings come from .env. See docs/deployment.md.
name: reacher

services:
  # Generates the secrets once. They are never defaulted, and never in this file.
  secrets:
    image: postgres:17-bookworm
    network_mode: none
    volumes: [secrets:/secrets]
    entrypoint:
      - sh
      - -ec
      - |
        cd /secrets
        umask 077
        [ -s master-key ] || head -c 32 /dev/urandom | base64 > master-key
        [ -s postgres-password ] || od -An -tx1 -N24 /dev/urandom | tr -d ' \n' > postgres-password
        echo "postgres://reacher:$$(cat postgres-password)@postgres/reacher" > database-url
        chown 1000 *key database-url

  postgres:
    image: postgres:17-bookworm
    restart: unless-stopped
    depends_on:
      secrets: { condition: service_completed_successfully }
    environment:
      POSTGRES_USER: reacher
      POSTGRES_PASSWORD_FILE: /secrets/postgres-password
    volumes: [postgres:/var/lib/postgresql/data, "secrets:/secrets:ro"]
    networks: [store]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, reacher]
      interval: 3s
      retries: 30

  reacher:
    build: .
    restart: unless-stopped
    depends_on:
      postgres: { condition: service_healthy }
    env_file:
      - { path: .env, required: false }
    environment:
      HOST: 0.0.0.0
      PORT: 3000
      PUBLIC_URL: ${PUBLIC_URL:-http://127.0.0.1:3000}
      REACHER_DATA_DIR: /data
      DATABASE_URL_FILE: /secrets/database-url
      REACHER_MASTER_KEY_FILE: /secrets/master-key
      TS_AUTHKEY: ""
      TS_SOCKS5_SERVER: ${TS_AUTHKEY:+tailscale:1055}
      TS_SOCKET: ${TS_AUTHKEY:+/run/tailscale/tailscaled.sock}
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["secrets:/secrets:ro", "tailscale-socket:/run/tailscale:ro"]
    networks: [default, store, tailnet]
    # Longer than a call, so that those under way end first.
    stop_grace_period: 60s
    shm_size: 1gb
    cap_drop: [ALL]
    # Chromium's sandbox makes user namespaces, which Docker's default seccomp profile forbids.
    security_opt: ["no-new-privileges:true", seccomp=unconfined]

  caddy:
    profiles: [https]
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${PUBLIC_URL:-}", --to, "reacher:3000"]
    ports: ["80:80", "443:443"]
    volumes: [caddy:/data]

  tailscale:
    profiles: [tailscale]
    image: tailscale/tailscale:stable
    restart: unless-stopped
    # It joins with --shields-up, so that no peer can reach the SOCKS5 port.
    command: [sh, /tailnet.sh]
    environment:
      TS_AUTHKEY: ${TS_AUTHKEY:-}
      TS_LOGIN_SERVER: ${TS_LOGIN_SERVER:-}
      TS_EXTRA_ARGS: ${TS_EXTRA_ARGS:-}
      # Reacher knows its own device by this name, and never offers it as a host.
      TS_HOSTNAME: reacher
      TS_SOCKET: /run/tailscale/tailscaled.sock
      TS_SOCKS5_SERVER: ":1055"
      TS_STATE_DIR: /state
    volumes: [tailscale:/state, tailscale-socket:/run/tailscale, "./tailnet.sh:/tailnet.sh:ro"]
    # The SOCKS5 port has no password, so only Reacher shares its network.
    networks: [tailnet]

networks:
  store: { internal: true }
  tailnet:

volumes:
  secrets:
  postgres:
  caddy:
  tailscale:
  tailscale-socket:
