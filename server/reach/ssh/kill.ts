import type { Host } from '../../core/host.js';
import { isConnected } from './liveness.js';
import type { Transport } from './transport.js';
import { waitFor } from './waiting.js';

const KILL_TIMEOUT_MS = 15_000;

/** In the arguments of each shell of ours on a host. */
export const SHELL_PREFIX = 'reacher-job-';

/**
 * Shell functions. `r_kill LEADER [MARK]` sends TERM, and KILL two seconds later, to a command's session, to all that
 * descends from it, and to whatever has MARK in its environment, which finds a daemon whose parent is gone. It fails
 * if any of them is left. Without /proc it goes by process group. Our names begin with `r_`, so that no variable of the
 * account is changed.
 */
export const KILL_FUNCTIONS = String.raw`
r_processes() {
  if [ -r /proc/self/stat ]; then
    cat /proc/[0-9]*/stat 2>/dev/null | sed -n 's/^\([0-9]*\) (.*) \([^Z]\) \([0-9]*\) [0-9]* \([0-9]*\) .*/\1 \3 \4/p'
  else ps -A -o pid= -o ppid= -o pgid=; fi
}
r_named() {
  if [ -r /proc/self/stat ]; then grep -qs "$2" "/proc/$1/cmdline"; else ps -ww -o args= -p "$1" | grep -q "$2"; fi
}
r_among() {
  echo "$r_table" | while read -r r_pid r_parent r_session; do
    case " $r_known " in
      *" $r_pid "*) [ $1 = known ] && printf '%s ' $r_pid ;;
      *" $r_parent "*|*" $r_session "*) [ $1 = kin ] && printf '%s ' $r_pid ;;
    esac
  done
}
r_kill() {
  r_known=$1
  for r_signal in TERM 0 0 KILL KILL 0; do
    [ -z "$2" ] || r_known="$r_known $(grep -ls "$2" /proc/[0-9]*/environ | tr -cs 0-9 ' ')"
    r_table=$(r_processes)
    while r_more=$(r_among kin); [ -n "$r_more" ]; do r_known="$r_known $r_more"; done
    r_left=$(r_among known)
    [ -n "$r_left" ] || return 0
    kill -$r_signal $r_left 2>/dev/null
    if [ $r_signal = 0 ]; then sleep 1; else sleep 0.1 2>/dev/null; fi
  done
  return 1
}`;

/**
 * OpenSSH and Dropbear serve a connection from a process of its own, and start each command in a new session. Our
 * connection carries one command, so that is this script's only sibling, apart from a shell of ours. Under any other
 * server a sibling may be someone else's, and the script touches nothing.
 */
const POSIX = `${KILL_FUNCTIONS}
if [ -r /proc/self/stat ]; then read -r server < /proc/$PPID/comm; else server=$(ps -o comm= -p $PPID); fi
case $server in sshd|sshd-session|sshd:*|sshd-session:*|*/sshd|dropbear) ;; *) exit 3 ;; esac
set -- $(r_processes | while read -r pid parent session; do
  [ "$parent" = $PPID ] && [ "$pid" != $$ ] && ! r_named $pid ${SHELL_PREFIX} && echo "$pid"
done)
[ $# = 1 ] || exit 2
r_kill $1
`;

/**
 * Windows leaves a command running when its connection closes. There too each connection has an sshd of its own, which
 * is this script's nearest such ancestor. An id may be used again, so a child must be younger than its parent.
 */
const WINDOWS = `$ErrorActionPreference='Stop'
try{$all=Get-CimInstance Win32_Process}catch{exit 3}
$own=$all|?{$_.ProcessId -eq $PID}
foreach($step in 1..4){
$server=$all|?{$_.ProcessId -eq $own.ParentProcessId}
if(!$server -or $server.Name -like 'sshd*'){break}
$own=$server}
if($server.Name -notlike 'sshd*'){exit 3}
$roots=@($all|?{$_.ParentProcessId -eq $server.ProcessId -and $_.CreationDate -ge $server.CreationDate -and
$_.ProcessId -ne $own.ProcessId -and $_.Name -notmatch '^(sshd|conhost)'})
if($roots.Count -ne 1){exit 2}
taskkill /T /F /PID $roots[0].ProcessId
if($LASTEXITCODE){exit 1}`;

const KILLERS: Record<Host['os'], { line: string; stdin?: string }> = {
  // These two words mean the same to every login shell, and leave sh a child of the server.
  posix: { line: 'exec /bin/sh', stdin: POSIX },
  windows: {
    line: `powershell -NoProfile -NonInteractive -EncodedCommand ${Buffer.from(WINDOWS, 'utf16le').toString('base64')}`,
  },
};

/**
 * Ends the connection's command from a second channel. SSH's own `signal` request is refused for root, and closing
 * the channel leaves the command running. Under a forced command nothing is sent, since that would start it again.
 */
export async function killCommand(
  { client, socket, isForced }: Transport,
  os: Host['os'],
): Promise<'gone' | 'survived' | 'unknown'> {
  if (isForced() || !isConnected(socket)) return 'unknown';
  let code: number | null = null;
  const ended = new Promise<void>((resolve) => {
    socket.once('close', resolve);
    client.exec(KILLERS[os].line, (error, channel) => {
      if (error) return resolve();
      channel.on('exit', (status: number | null) => {
        code = status;
        resolve();
      });
      channel.on('close', resolve).resume().stderr.resume();
      channel.end(KILLERS[os].stdin);
    });
  });
  await waitFor(ended, KILL_TIMEOUT_MS);
  if (code === 0) return 'gone';
  return code === 1 ? 'survived' : 'unknown';
}
