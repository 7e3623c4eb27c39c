import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A browser's private directory and its processes. */
export interface Workspace {
  dir: string;
  /** Where agent-browser runs, and keeps its daemon's socket and pid. */
  daemonDir: string;
  /** The whole environment of its programs: nothing of the server's. */
  env: Record<string, string>;
  /** Has a process group killed at the end. */
  adopt(leader: number): void;
  /** Kills the processes and deletes the directory. */
  destroy(): Promise<void>;
}

/**
 * Clears a browser away once its stdin closes, which also happens when the server is killed. A running command would
 * start a new daemon in place of a killed one, so the daemon's directory is deleted first: none can listen there then.
 */
const KEEPER = `
while read -r group; do groups="$groups -$group"; done
daemon=$(cat "$2/default.pid")
rm -rf "$2"
kill -s KILL -- $groups $daemon
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`;

export async function createWorkspace(): Promise<Workspace> {
  // The name is short, because the path of a Unix socket in it is at most 103 bytes.
  const dir = await mkdtemp(join(tmpdir(), 'reacher-'));
  const daemonDir = join(dir, 'daemon');
  await mkdir(daemonDir);
  const env = { PATH: '/usr/bin:/bin', HOME: dir, TMPDIR: dir, LANG: 'C.UTF-8' };
  const keeper = spawn('/bin/sh', ['-c', KEEPER, 'keeper', dir, daemonDir], {
    env,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  await once(keeper, 'spawn');
  const gone = once(keeper, 'exit');
  keeper.stdin.on('error', () => keeper.stdin.destroy());
  return {
    dir,
    daemonDir,
    env,
    adopt: (leader) => void keeper.stdin.write(`${leader}\n`),
    async destroy() {
      keeper.stdin.end();
      await gone;
    },
  };
}
