FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY server ./server
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim AS runtime
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates chromium fonts-liberation tini \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o node -g node -m 700 /data \
    && ln -s /app/dist/main.js /usr/local/bin/reacher
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules ./node_modules
COPY --from=build /app/dist ./dist
COPY --from=build /app/server/console/assets ./server/console/assets
COPY migrations ./migrations
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 REACHER_DATA_DIR=/data
# On a large machine, Node 24 lets its young generation grow to 128 MB, and keeps it while idle.
ENV NODE_OPTIONS=--max-semi-space-size=16
USER node
# The CLI writes its files, such as a backup, where it runs.
WORKDIR /data
EXPOSE 3000
HEALTHCHECK --interval=15s --timeout=8s --start-period=40s \
    CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/health`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
# tini reaps the processes that Chromium leaves behind.
ENTRYPOINT ["tini", "--"]
CMD ["reacher", "serve"]

# For a platform without sidecars: the same, beside a userspace tailscaled when TS_AUTHKEY is set.
FROM runtime AS tailnet
COPY --from=tailscale/tailscale:stable /usr/local/bin/tailscale /usr/local/bin/tailscaled /usr/local/bin/
COPY tailnet.sh /usr/local/bin/
ENV TS_STATE_DIR=/data/tailscale TS_SOCKET=/tmp/tailscaled.sock TS_SOCKS5_SERVER=127.0.0.1:1055
CMD ["sh", "-c", "if [ -n \"$TS_AUTHKEY\" ]; then sh /usr/local/bin/tailnet.sh & else unset TS_SOCKS5_SERVER TS_SOCKET; fi; exec reacher serve"]

FROM runtime
