import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, chmodSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, scratchDir } from './loopback.ts';
import { program } from './programs.ts';
import { hasAccounts, kill, privateAccounts, serversUnder } from './sshd.ts';

export const hasDropbear = hasAccounts && Boolean(program('dropbear'));

/** A real Dropbear on loopback. It reads keys only from a home directory, so it gets an account of its own. */
export async function startDropbear() {
  const [dir, port, login] = [scratchDir(), await freePort(), 'bear'];
  chmodSync(dir, 0o755);
  const env = privateAccounts(dir, { [login]: '/bin/sh' });
  const [home, hostKey] = [join(dir, login), join(dir, 'host_key')];
  mkdirSync(join(home, '.ssh'));
  execFileSync('dropbearkey', ['-t', 'ed25519', '-f', hostKey], { stdio: 'ignore' });
  const args = ['-F', '-E', '-s', '-r', hostKey, '-P', join(dir, 'pid'), '-p', `127.0.0.1:${port}`];
  const child = spawn(program('dropbear'), args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  await once(child.stderr, 'data');
  child.stderr.resume();
  return {
    home,
    port,
    login,
    authorize: (publicKey) => appendFileSync(join(home, '.ssh', 'authorized_keys'), `${publicKey.trim()}\n`),
    async stop() {
      const exited = once(child, 'exit');
      for (const pid of serversUnder(child.pid)) kill(pid);
      await exited;
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
