import { ReacherError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import type { SshPlan } from '../../core/ports/ssh.js';
import { powershellLine } from './powershell.js';
import { typed } from './terminal.js';

/** cmd.exe takes 8,191 characters, and sshd puts its own path and `/c` before ours. */
const MAX_CMD_CHARS = 8_100;

/** Gives the login shell the command that comes on stdin, with a file as its input. Every login shell reads this alike. */
const FROM_FILE = `exec /bin/sh -c 'r_line=$(cat) && exec <"$0" && rm -f "$0" && exec "$SHELL" -c "$r_line"'`;

/** What is sent to a host. */
export interface CommandLine {
  os: Host['os'];
  command: string;
  stdin: string | undefined;
  powershell: boolean;
  tty?: boolean;
}

/** Without `cwd`, a `cmd` command goes exactly as it was written. */
export function commandLine(plan: SshPlan, os: Host['os']): CommandLine {
  if (plan.tty) {
    // A long script travels on stdin, which a terminal would change.
    if (plan.shell === 'powershell') throw new ReacherError('invalid_input', 'tty goes with shell: "cmd" only');
    return { ...commandLine({ ...plan, tty: false }, os), stdin: typed(plan.stdin ?? '', os), tty: true };
  }
  if (plan.shell === 'powershell') return { os, powershell: true, ...powershellLine(plan, os, MAX_CMD_CHARS) };
  const command = os === 'windows' ? forCmd(plan) : forLoginShell(plan);
  if (plan.stdinAt) return { os, powershell: false, command: `${FROM_FILE} ${pathWord(plan.stdinAt)}`, stdin: command };
  return { os, powershell: false, command, stdin: plan.stdin };
}

/** tcsh goes on after `exit` in a `-c` string, and a restricted shell after `exec`. */
function forLoginShell({ command, cwd }: SshPlan): string {
  return cwd === undefined ? command : `cd ${pathWord(cwd)} || exec false || exit 1; ${command}`;
}

/** One word that sh, zsh, fish and csh all read alike. `./` keeps a relative path from CDPATH and from being a flag. */
export function pathWord(path: string): string {
  const quote = (text: string): string => `'${text.replace(/['\\!]/g, "'\\$&'")}'`;
  const home = /^~[\w.-]*(?:\/|$)/.exec(path)?.[0];
  if (home && /^~(?:[a-z_]|\/|$)/i.test(home)) return home === path ? home : home + quote(path.slice(home.length));
  return quote(path.startsWith('/') ? path : `./${path}`);
}

function forCmd({ command, cwd }: SshPlan): string {
  if (/[\r\n]/.test(command.trim())) throw notForCmd('cmd runs only the first line of a command');
  // The rules do not read cwd as code, and neither must a host whose default shell turns out to be PowerShell.
  const [syntax] = /["%`“-„]|\$\(/.exec(cwd ?? '') ?? [];
  if (syntax) throw notForCmd(`cmd cannot take a cwd that contains ${syntax}`);
  const line = cwd === undefined ? command.trim() : `(cd /d "${cwd}" || exit 1) & ${command.trim()}`;
  if (line.length > MAX_CMD_CHARS) throw notForCmd(`cmd takes at most ${MAX_CMD_CHARS} characters`);
  return line;
}

function notForCmd(message: string): ReacherError {
  return new ReacherError('invalid_input', message, { hint: 'Nothing was run. Use shell: "powershell".' });
}
