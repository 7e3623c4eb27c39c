#!/bin/sh
# Keeps a userspace tailscaled running, for Compose's sidecar and for the image that Fly runs.
#
# Such a tailscaled hands each inbound connection to loopback, where its SOCKS5 port has no password. So that port
# opens only once shields are up. Tailscale's own containerboot cannot promise this: it passes no flags to a node that
# has joined already, and it gives up on one that awaits approval for a minute.

: "${TS_STATE_DIR:?}" "${TS_SOCKET:?}" "${TS_SOCKS5_SERVER:?}"
mkdir -p "$TS_STATE_DIR"

# Any account can read a program's arguments, so the key goes by a file that only this one can.
key=$(mktemp) || exit
trap 'rm -f "$key"' EXIT
case $TS_AUTHKEY in
  file:*) cat "${TS_AUTHKEY#file:}" ;;
  *) printf %s "$TS_AUTHKEY" ;;
esac > "$key"

start() {
  tailscaled --tun=userspace-networking --statedir="$TS_STATE_DIR" --socket="$TS_SOCKET" "$@" &
  daemon=$!
}

stop() {
  kill "$daemon" 2>/dev/null
  wait "$daemon"
}

# It returns once the device is approved and online. A device that has joined does not spend the key.
join() {
  tailscale --socket="$TS_SOCKET" up --reset --shields-up --accept-dns=false --hostname="${TS_HOSTNAME:-reacher}" \
    --auth-key="file:$key" ${TS_LOGIN_SERVER:+"--login-server=$TS_LOGIN_SERVER"} $TS_EXTRA_ARGS &
  wait $!
}

trap 'stop; exit' INT TERM
while :; do
  start
  if join; then
    stop
    start --socks5-server="$TS_SOCKS5_SERVER"
    wait "$daemon"
  else
    # Meanwhile, reacher doctor can ask the daemon what is wrong.
    sleep "${TS_RETRY_SECONDS:-30}" &
    wait $!
    stop
  fi
  echo 'tailscaled has ended, and starts again' >&2
  sleep 1
done
