import type { SshAction } from '../../core/action.js';
import { type Command, construct } from './command.js';
import { checkLimit, createBudget } from './limits.js';
import { foldWindowsPath, HOME, resolvePath } from './paths.js';
import { readPosix } from './posix.js';
import { readWindows } from './windows.js';

export type Line = Pick<SshAction, 'command' | 'cwd' | 'os' | 'shell'> & Partial<Pick<SshAction, 'hasStdin' | 'tty'>>;

/** A call asks about its line several times in a row: for its effect on each host, and for the rules. */
let latest: { key: string; commands: readonly Command[] } | undefined;

/** Every command that a line may run; at least one. Throws `too_large` over a limit. */
export function readCommands(line: Line): readonly Command[] {
  const key = JSON.stringify([line.os, line.shell, line.cwd, line.tty, line.hasStdin]) + line.command;
  if (latest?.key !== key) latest = { key, commands: read(line) };
  return latest.commands;
}

function read({ command, cwd, os, shell, tty, hasStdin }: Line): Command[] {
  checkLimit('characters', command.length);
  const windows = os === 'windows';
  const place = startOf(cwd, windows);
  const asWords = (dialect: 'cmd' | 'powershell'): Command[] =>
    readWindows(command, dialect, [place], windows, createBudget());

  let commands: Command[];
  if (shell === 'powershell') commands = asWords('powershell');
  // A Windows sshd hands the line to its default shell, which may be either.
  else if (windows) commands = [...asWords('cmd'), ...asWords('powershell')];
  else commands = readPosix(command, place, createBudget());
  // At a terminal, a pager or an editor takes commands from whoever types.
  if (tty && hasStdin) return [...commands, construct('stdin at a terminal', [place], { opaque: true })];
  return commands.length > 0 ? commands : [construct(command, [place])];
}

function startOf(cwd: string | undefined, windows: boolean): string {
  return resolvePath(HOME, windows ? foldWindowsPath(cwd ?? '') : (cwd ?? ''), windows);
}
