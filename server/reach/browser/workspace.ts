import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A browser's private directory and its processes. */
export interface Workspace {
  dir: string;
  /** The whole environment of its programs: nothing of the server's. */
  env: Record<string, string>;
  /** Has a process group killed at the end. */
  adopt(leader: number): void;
  /** Kills the processes and deletes the directory. */
  destroy(): Promise<void>;
}

/**
 * Waits for its stdin to close, which the kernel does for us even on `kill -9`. The daemon is stopped by the pid that
 * it wrote, and that only once the directory has moved, so that a command under way cannot start another.
 */
const KEEPER = `
while read -r group; do groups="$groups -$group"; done
mv "$1" "$1.gone"
kill -s KILL -- $groups $(cat "$1.gone/default.pid")
rm -rf "$1.gone" || { sleep 1; rm -rf "$1.gone"; }
rm -rf "$1"`;

export async function createWorkspace(): Promise<Workspace> {
  // Short, because the path of a Unix socket in it is at most 103 bytes.
  const dir = await mkdtemp(join(tmpdir(), 'reacher-'));
  const env = { PATH: '/usr/bin:/bin', HOME: dir, TMPDIR: dir, LANG: 'C.UTF-8' };
  const keeper = spawn('/bin/sh', ['-c', KEEPER, 'keeper', dir], {
    env,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  await once(keeper, 'spawn');
  const gone = once(keeper, 'exit');
  keeper.stdin.on('error', () => keeper.stdin.destroy());
  return {
    dir,
    env,
    adopt: (leader) => void keeper.stdin.write(`${leader}\n`),
    async destroy() {
      keeper.stdin.end();
      await gone;
    },
  };
}
