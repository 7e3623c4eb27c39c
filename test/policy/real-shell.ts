import { spawn } from 'node:child_process';
import { on, once } from 'node:events';

// The substitution waits for whatever the line leaves running in the background.
const LOOP = String.raw`
while IFS= read -rd '' shell && IFS= read -rd '' line; do
  said=$(cd "$HOME" && exec "$shell" -c "$line" 2>&1 >/dev/null </dev/null)
  printf '%s\0' "$said"
done`;

/**
 * Runs lines in real shells, one at a time, in the `HOME` of `env`. One small bash starts them all, since forking a
 * test's worker costs ten times what a line does. `run` resolves to the line's stderr, without its last line break.
 */
export function startShells(env) {
  const starter = spawn('/bin/bash', ['--norc', '-c', LOOP], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  const output = on(starter.stdout.setEncoding('utf8'), 'data');
  return {
    async run(shell, line) {
      starter.stdin.write(`${shell}\0${line}\0`);
      let said = '';
      while (!said.endsWith('\0')) said += (await output.next()).value[0];
      return said.slice(0, -1);
    },
    async stop() {
      starter.kill();
      await once(starter, 'exit');
    },
  };
}
