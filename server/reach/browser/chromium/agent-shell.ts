import { spawn } from 'node:child_process';
import { ReacherError } from '../../../core/errors.js';
import type { Workspace } from './workspace.js';

export const MAX_OUTPUT_BYTES = 16 * 2 ** 20;

/**
 * Runs agent-browser once for each line, and ends its output with a NUL. Commands go on stdin: in argv, a global flag
 * is obeyed wherever it stands, and other users can read it. The shell's own printf shows in no list of processes.
 */
const LOOP = String.raw`
while IFS= read -r line; do
  printf %s "$line" | "$0" --json batch --omit-command
  printf '\0'
done`;

/** Takes one line of JSON, and resolves to what agent-browser printed for it. It runs one at a time. */
type AgentShell = (input: string) => Promise<string>;

interface Options {
  cwd: string;
  env: Record<string, string>;
  signal: AbortSignal;
}

/** A shell starts each process, because forking a server of some hundred megabytes costs more than a command does. */
export function startAgentShell(
  binary: string,
  { adopt }: Workspace,
  { cwd, env, signal }: Options,
  onLost: () => void,
): AgentShell {
  signal.throwIfAborted();
  const shell = spawn('/bin/sh', ['-c', LOOP, binary], { cwd, env, detached: true, stdio: ['pipe', 'pipe', 'ignore'] });
  if (shell.pid) adopt(shell.pid);
  const waiting: { resolve(output: string): void; reject(reason: unknown): void }[] = [];
  let chunks: Buffer[] = [];
  let size = 0;

  function receive(bytes: Buffer): void {
    // A command may wait behind one that a dialog held up, and then both outputs can arrive in one piece.
    const chunk = bytes.subarray(0, bytes.indexOf(0) + 1 || undefined);
    size += chunk.length;
    if (size <= MAX_OUTPUT_BYTES) chunks.push(chunk);
    if (chunk.at(-1) !== 0) return;
    if (size > MAX_OUTPUT_BYTES) waiting.shift()?.reject(tooMuchOutput());
    else waiting.shift()?.resolve(Buffer.concat(chunks, size - 1).toString());
    [chunks, size] = [[], 0];
    receive(bytes.subarray(chunk.length));
  }

  shell.on('error', onLost).on('exit', onLost).stdin.on('error', onLost);
  shell.stdout.on('error', onLost).on('data', receive);
  signal.addEventListener('abort', () => {
    for (const { reject } of waiting.splice(0)) reject(signal.reason);
    shell.stdin.destroy();
  });

  return (input) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      waiting.push({ resolve, reject });
      shell.stdin.write(`${input}\n`);
    });
}

export function tooMuchOutput(): ReacherError {
  return new ReacherError('too_large', `The output is over ${MAX_OUTPUT_BYTES / 2 ** 20} MB`, {
    hint: 'Ask for a part of the page, as with: snapshot -i -s SELECTOR',
  });
}
