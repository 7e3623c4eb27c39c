import type { Transport } from './transport.js';
import { waitFor } from './waiting.js';

const KILL_TIMEOUT_MS = 15_000;

/**
 * OpenSSH and Dropbear serve a connection from a process of its own, and start each command in a new session. Our
 * connection carries one command, so that is this script's only sibling. Under any other server a sibling may be
 * someone else's, and the script touches nothing. It goes by session where /proc shows one, because programs such as
 * timeout(1) start their own process group; elsewhere by group.
 */
const SCRIPT = `
if [ -r /proc/self/stat ]; then
  read -r server < /proc/$PPID/comm
  processes() {
    cat /proc/[0-9]*/stat 2>/dev/null | sed -n 's/^\\([0-9]*\\) (.*) \\([^Z]\\) \\([0-9]*\\) [0-9]* \\([0-9]*\\) .*/\\1 \\3 \\4/p'
  }
else
  server=$(ps -o comm= -p $PPID)
  processes() { ps -A -o pid= -o ppid= -o pgid=; }
fi
case $server in sshd|sshd-session|sshd:*|sshd-session:*|*/sshd|dropbear) ;; *) exit 3 ;; esac
leaders=$(processes | while read -r pid parent session; do
  [ "$parent" = $PPID ] && [ "$pid" != $$ ] && echo "$pid"
done)
set -- $leaders
[ $# = 1 ] || exit 2
leader=$1
for signal in TERM 0 0 KILL KILL 0; do
  left=$(processes | while read -r pid parent session; do
    case $leader in "$session"|"$pid") echo "$pid" ;; esac
  done)
  [ -n "$left" ] || exit 0
  kill -$signal $left 2>/dev/null
  if [ $signal = 0 ]; then sleep 1; else sleep 0.1 2>/dev/null; fi
done
exit 1
`;

/**
 * Ends the connection's command from a second channel: TERM, and KILL two seconds later. SSH's own `signal` request is
 * refused for root, and closing the channel leaves the command running.
 */
export async function killCommand({ client, socket }: Transport): Promise<'gone' | 'survived' | 'unknown'> {
  let code: number | null = null;
  const ended = new Promise<void>((resolve) => {
    socket.once('close', resolve);
    // These two words mean the same to every login shell, and leave sh a child of the server.
    client.exec('exec /bin/sh', (error, channel) => {
      if (error) return resolve();
      channel.on('exit', (status: number | null) => {
        code = status;
        resolve();
      });
      channel.on('close', resolve).on('error', resolve).resume().stderr.resume();
      channel.end(SCRIPT);
    });
  });
  await waitFor(ended, KILL_TIMEOUT_MS);
  if (code === 0) return 'gone';
  return code === 1 ? 'survived' : 'unknown';
}
