import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, chmodSync, chownSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { freePort, scratchDir } from './loopback.ts';
import { isRoot, program } from './programs.ts';

export const hasSshd = Boolean(program('sshd'));

const NSS_WRAPPER = program('libnss-wrapper');

/** Whether `startSshd` can be given `accounts`. */
export const hasAccounts = isRoot && Boolean(NSS_WRAPPER);

/** Writes a new key pair, and gives {path, privateKey, publicKey, fingerprint}. */
export function keyPair(path, options = ['-t', 'ed25519', '-N', '']) {
  for (const file of [path, `${path}.pub`]) rmSync(file, { force: true });
  const [fingerprint] = /SHA256:\S+/.exec(execFileSync('ssh-keygen', ['-C', '', '-f', path, ...options]));
  const [privateKey, publicKey] = [path, `${path}.pub`].map((file) => readFileSync(file, 'utf8'));
  return { path, privateKey, publicKey: publicKey.trim(), fingerprint };
}

/** Accounts that only this sshd sees, so that the machine's own stay as they are. */
export function privateAccounts(dir, accounts) {
  const rows = Object.entries(accounts).map(([name, shell], index) => {
    const [id, home] = [name === 'root' ? 0 : 61_000 + index, join(dir, name)];
    mkdirSync(home);
    chownSync(home, id, id);
    return `${name}:*:${id}:${id}::${home}:${shell}\n`;
  });
  writeFileSync(join(dir, 'passwd'), `${rows.join('')}sshd:*:60999:65534::/run/sshd:/usr/sbin/nologin\n`);
  return { LD_PRELOAD: NSS_WRAPPER, NSS_WRAPPER_PASSWD: join(dir, 'passwd'), NSS_WRAPPER_GROUP: '/etc/group' };
}

/**
 * A real sshd on loopback. `login` is the current user, who gets an empty home directory at `home`.
 * `accounts` maps further logins to their shells, `config` adds lines to its configuration, and `env` variables to commands.
 * With a `namespace` it listens on every address there instead.
 */
export async function startSshd({ accounts = undefined, config = [], env: given = {}, namespace = undefined } = {}) {
  const dir = scratchDir();
  chmodSync(dir, 0o755);
  const [home, authorizedKeys] = [join(dir, 'home'), join(dir, 'authorized_keys')];
  mkdirSync(home);
  chmodSync(home, 0o777);
  writeFileSync(authorizedKeys, '');
  // sshd insists on this empty directory when it runs as root; its package's service would make it.
  if (isRoot) mkdirSync('/run/sshd', { recursive: true });
  const env = accounts ? privateAccounts(dir, { root: '/bin/bash', ...accounts }) : {};
  // Commands look their account up too.
  const variables = { PATH: '/usr/local/bin:/usr/bin:/bin', ...(accounts ? env : { HOME: home }), ...given };
  const port = await freePort();
  const settings = [
    ...config,
    `ListenAddress ${namespace ? '0.0.0.0' : '127.0.0.1'}:${port}`,
    `HostKey ${join(dir, 'host_key')}`,
    `AuthorizedKeysFile ${authorizedKeys}`,
    `SetEnv ${Object.entries(variables)
      .map(([name, value]) => `${name}=${value}`)
      .join(' ')}`,
    ...['PidFile none', 'StrictModes no', 'UsePAM no', 'PasswordAuthentication no', 'PermitUserRC no'],
  ];
  writeFileSync(join(dir, 'config'), `${settings.join('\n')}\n`);
  let child;
  let log = '';

  const sshd = {
    dir,
    home,
    port,
    login: userInfo().username,
    hostKey: keyPair(join(dir, 'host_key')),
    log: () => log,
    logins: () => log.match(/Accepted publickey/g)?.length ?? 0,
    authorize: (publicKey) => appendFileSync(authorizedKeys, `${publicKey.trim()}\n`),

    /** Registers this sshd as a host, and installs the keys of `members`. It adds no rule. */
    async register(reacher, name, members = [], fields = {}) {
      await reacher.api('POST', '/hosts', { name, address: '127.0.0.1', port, login: sshd.login, ...fields });
      for (const { email } of members) sshd.authorize((await reacher.api('GET', `/ssh-keys/${email}`)).publicKey);
    },

    async start() {
      const [command, ...args] = [...(namespace?.enter ?? []), program('sshd'), '-D', '-e', '-f', join(dir, 'config')];
      child = spawn(command, args, {
        env,
        stdio: ['ignore', 'ignore', 'pipe'],
      });
      await new Promise((resolve, reject) => {
        child.stderr.setEncoding('utf8').on('data', (text) => {
          log += text;
          if (text.includes('Server listening')) resolve();
        });
        child.once('exit', () => reject(new Error(`sshd did not start: ${log}`)));
      });
    },

    /** Ends the listener and its connections, as a reboot would. */
    async halt() {
      if (child.exitCode !== null || child.signalCode) return;
      const servers = serversUnder(child.pid);
      const exited = once(child, 'exit');
      for (const pid of servers) kill(pid);
      await exited;
    },

    async restart({ newHostKey = false } = {}) {
      await sshd.halt();
      if (newHostKey) sshd.hostKey = keyPair(join(dir, 'host_key'));
      await sshd.start();
    },

    async stop() {
      await sshd.halt();
      rmSync(dir, { recursive: true, force: true });
    },
  };
  await sshd.start();
  return sshd;
}

/** A process and the SSH servers that descend from it. */
export function serversUnder(root) {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,comm='], { encoding: 'utf8' })
    .split('\n')
    .map((row) => row.trim().split(/\s+/))
    .filter(([, , name]) => /sshd|dropbear/.test(name));
  const under = (pid) => [
    pid,
    ...rows.filter(([, parent]) => Number(parent) === pid).flatMap(([it]) => under(Number(it))),
  ];
  return under(root);
}

export function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** A process that has ended but was not yet collected counts as gone. */
export function isRunning(pid) {
  if (!(Number(pid) > 0)) throw new Error(`Not a process id: ${pid}`);
  try {
    process.kill(Number(pid), 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${Number(pid)}/stat`, 'utf8'));
  } catch (error) {
    if (error.code !== 'ESRCH' && error.code !== 'ENOENT') throw error;
    return false;
  }
}
