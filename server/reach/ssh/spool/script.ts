import { KILL_FUNCTIONS, SHELL_PREFIX } from '../kill.js';

/**
 * What we send to `/bin/sh` on a host. One such shell runs the commands of a connection, one after the other. Their
 * output and their end go to a private directory, the spool, and never straight to the connection. So a command cannot
 * notice that Reacher is gone, and a second shell can report on it from any connection.
 *
 * | In the spool | Is |
 * | --- | --- |
 * | `stdout.N`, `stderr.N` | That stream from byte N on |
 * | `.stdout`, `.stderr` | The pipes to the relays that write those |
 * | `pid`, `watch` | The process ids of the command and of its watchdog |
 * | `end.STATUS.DETAIL` | How it ended. A name can be written where a disk has no room for content |
 * | `drained` | No process holds its streams any more |
 * | `full` | Some output could not be written |
 */

/** Memory comes first: what a command prints then touches no disk, and a full disk costs no output. */
const PLACES = `/dev/shm "\${TMPDIR:-/tmp}" "$HOME"`;
const MIN_FREE_KB = 32 * 1024;
const SEGMENT_BYTES = 1024 * 1024;
const UNCOLLECTED_SECONDS = 24 * 3600;

/**
 * A cleaner may remove a spool, and any account can then put a directory or a link in its place, since the name shows
 * in the list of processes. So nothing is written there, or believed, without a fresh look at whose it is.
 */
const OWNERSHIP = `
r_owned() { [ ! -h "$r_dir" ] && [ -O "$r_dir" ]; }
r_mark() { r_owned && true >"$r_dir/$1"; }
r_remove() { r_owned && rm -rf "$r_dir"; }`;

/**
 * The command gets a session of its own, as from sshd, and the login shell gets the name that sshd gives it. A shell
 * that was killed could not clear up, so each new one removes what is older than any command can be.
 */
const PREPARE = `
r_prepare() {
  for r_tool in cat dd df grep head mkdir mkfifo rm sed sleep sort tail tr wc; do command -v $r_tool >/dev/null || return; done
  r_setsid=$(command -v setsid) || (set -m; case $- in *m*) ;; *) exit 1 ;; esac) || return
  r_shell=\${r_login:-\${SHELL##*/}}
  case $SHELL in */"$r_shell") [ "$(command -v "$r_shell")" -ef "$SHELL" ] || r_shell=$SHELL ;; esac
  command -v "$r_shell" >/dev/null || return
  for r_place in ${PLACES}; do
    set -- $(df -Pk "$r_place" | tail -n 1)
    [ "$4" -ge ${MIN_FREE_KB} ] && mkdir -m 700 "$r_place/$r_name" || continue
    r_dir=$r_place/$r_name
    trap r_leave EXIT
    trap : HUP PIPE
    for r_old in "$r_place"/${SHELL_PREFIX}*; do
      [ "$r_old" != "$r_dir" ] && [ -O "$r_old" ] && find "$r_old" -prune -type d -mtime +2 -exec rm -rf {} +
    done </dev/null >/dev/null 5>&- &
    mkfifo "$r_dir/.stdout" "$r_dir/.stderr" || return
    r_open
    r_say spool
    printf %s "$r_dir"
    return
  done
}
r_leave() {
  exec </dev/null >/dev/null 5>&- 6>&- 7>&-
  r_waited=0
  while r_owned && [ -e "$r_dir/pid" ] && [ $r_waited -lt ${UNCOLLECTED_SECONDS} ]; do sleep 5; r_waited=$((r_waited + 5)); done
  r_remove
}`;

/**
 * With `bs`, dd passes on each read at once. One that somebody kills is started again. Of a stream's segments the first
 * and the last three stay. Whatever goes wrong, the pipe is read to its end, or the command would die of writing to it.
 * The relays are started ahead of the command, which then need not wait for them. Descriptors 6 and 7 lead to them,
 * and 5 to Reacher.
 */
const RELAY = `
r_relay() {
  r_at=0 r_size=0 r_last=0 r_before=0
  while r_owned; do
    r_file=$r_dir/$1.$r_at
    dd bs=32768 count=32 >>"$r_file"
    case $? in 0) ;; 129|137|143) continue ;; *) r_mark full; break ;; esac
    r_grown=0
    r_owned || break
    [ ! -s "$r_file" ] || r_grown=$(($(wc -c <"$r_file") + 0))
    [ -e "$r_file" ] || break
    [ $r_grown != $r_size ] || return
    r_size=$r_grown
    [ $r_size -ge ${SEGMENT_BYTES} ] || continue
    [ $r_before = 0 ] || rm -f "$r_dir/$1.$r_before"
    r_before=$r_last r_last=$r_at r_at=$((r_at + r_size)) r_size=0
  done
  cat
}
r_open() {
  r_relay stdout <"$r_dir/.stdout" >/dev/null 5>&- &
  r_relays=$!
  r_relay stderr <"$r_dir/.stderr" >/dev/null 5>&- &
  r_relays="$r_relays $!"
  exec 6>"$r_dir/.stdout" 7>"$r_dir/.stderr"
}
r_clear() {
  r_owned || exit
  rm -f "$r_dir"/*
  r_open
}`;

/**
 * `r_run SECONDS MARK COMMAND`. The command stays in the foreground, since a shell ignores SIGINT in the background
 * and for good. A shell gives a signal as a code above 128, and says so on stderr, which tells it from `exit 137`.
 * The watchdog lives as long as the command. USR1 has it stop the command, and USR2 or the clock time it out.
 */
const RUN = `
r_ready() {
  r_owned || exit
  if [ $1 != 0 ]; then
    r_say send
    head -c $1 >"$r_dir/stdin" && [ $(wc -c <"$r_dir/stdin") = $1 ] || exit
  fi
  r_owned && echo >"$r_dir/said" || exit
}
r_watch() {
  r_why=
  trap r_why=stopped USR1; trap r_why=timed_out USR2; trap r_why=over TERM
  while [ -z "$r_why" ]; do
    sleep $1 &
    if [ -z "$r_why" ] && wait $!; then r_why=timed_out; else kill -9 $!; fi
  done
  r_how=$r_why
  [ $r_how != over ] || return
  trap '' USR1 USR2 TERM
  r_mark killing
  [ -s "$r_dir/pid" ] || sleep 1
  r_leader=
  r_owned && read -r r_leader <"$r_dir/pid"
  r_kill "$r_leader" REACHER_JOB=$2 && [ -n "$r_leader" ]
  r_mark end.$r_how.$?
  echo >&5
}
r_become() {
  if [ -r /proc/self/stat ]; then read -r r_pid r_rest </proc/self/stat; else r_pid=$(exec /bin/sh -c 'echo $PPID'); fi
  echo $r_pid >"$r_dir/pid" || exit 126
  export REACHER_JOB=$1
  unset SHLVL
  exec $r_setsid "$r_shell" -c "$2" >&6 2>&7 5>&- 6>&- 7>&-
}
r_supervise() {
  exec >/dev/null
  trap '' USR1 USR2
  r_watch $1 $2 </dev/null 6>&- 7>&- &
  r_watchdog=$!
  trap - USR1 USR2
  echo $r_watchdog >"$r_dir/watch"
  [ -n "$r_setsid" ] || set -m
  exec 2>"$r_dir/said"
  (r_become $2 "$3")
  r_code=$?
  exec 2>/dev/null 6>&- 7>&-
  r_end=exited.$r_code
  [ $r_code -gt 128 ] && [ -s "$r_dir/said" ] && r_end=signal.$(kill -l $r_code)
  [ -e "$r_dir/killing" ] || r_mark "end.$r_end"
  kill $r_watchdog
  echo >&5
}
r_run() {
  if [ -e "$r_dir/stdin" ]; then cat "$r_dir/stdin" 5>&- 6>&- 7>&- | r_supervise "$@"; else (r_supervise "$@") <<NOTHING
NOTHING
  fi
  exec 6>&- 7>&-
  wait $r_relays
  r_mark drained
  [ -e "$r_dir/read" ] || r_report 0 0
}`;

/** `r_report STDOUT_FROM STDERR_FROM [SIGNAL]`. The state is read first, so that no output is newer than its end. */
const REPORT = `
r_pieces() {
  r_from=$2 r_at=0 r_starts=
  for r_file in "$r_dir/$1".*; do [ -s "$r_file" ] && r_starts="$r_starts \${r_file##*.}"; done
  case $r_starts in ' '*' '*) r_starts=$(printf '%s\\n' $r_starts | sort -n) ;; esac
  for r_start in $r_starts; do [ $r_start -gt $2 ] || r_at=$r_start; done
  for r_start in $r_starts; do
    [ $r_start -ge $r_at ] || continue
    [ $r_start -le $r_from ] || r_from=$r_start
    r_say $1 $r_from
    tail -c +$((r_from - r_start + 1)) "$r_dir/$1.$r_start"
  done
}
r_report() {
  r_state=missing
  if r_owned; then
    r_state=idle
    [ ! -e "$r_dir/drained" ] || [ -e "$r_dir/killing" ] && read -r r_watchdog <"$r_dir/watch" &&
      r_named $r_watchdog "\${r_dir##*/}" && r_state=running
    [ $r_state = running ] && [ -n "$3" ] && kill -$3 $r_watchdog
    for r_file in "$r_dir"/end.* "$r_dir/drained" "$r_dir/full"; do
      [ -e "$r_file" ] && r_state="$r_state \${r_file##*/}"
    done
    r_pieces stdout $1
    r_pieces stderr $2
  fi
  r_say state $r_state
}`;

export const FUNCTIONS = `exec 5>&2 2>/dev/null
r_name=$1 r_login=$2
${[KILL_FUNCTIONS, OWNERSHIP, PREPARE, RELAY, RUN, REPORT].join('')}
`;

export const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
