import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { hasAccounts, hasSshd, isRunning, keyPair, startSshd } from '../../support/sshd.ts';
import { createAlarm } from './alarm.ts';

const SHELLS = ['bash', 'dash', 'zsh', 'fish', 'tcsh'].filter((shell) => existsSync(`/usr/bin/${shell}`));

const COMMANDS = [
  String.raw`printf '%s\n' "a  b" 'c\d' é你好; echo warn > /dev/stderr`,
  'echo $0 $HOME ~ # a comment',
  'cat <<EOF\nhere $USER\nEOF',
  'echo "unclosed',
  'no-such-command; exit 7',
  'for x in 1 2; echo $x; end',
];

describe.skipIf(!hasSshd || !hasAccounts)('logins and their shells', () => {
  let reacher, sshd, owner, key, alarm;
  const run = (user, command, args = {}) => owner.call('ssh_exec', { hostname: 'web', user, command, ...args });

  function openSsh(user, command) {
    const options = ['StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null', 'LogLevel=ERROR', 'BatchMode=yes'];
    // Each account logs in once, and its connection ends with sshd.
    const fast = [
      'KexAlgorithms=curve25519-sha256',
      'ControlMaster=auto',
      'ControlPersist=60',
      `ControlPath=${sshd.dir}/%r.mux`,
    ];
    const args = ['-F', 'none', '-i', key.path, '-p', sshd.port, ...[...options, ...fast].map((it) => `-o${it}`)];
    const { stdout, stderr, status } = spawnSync('ssh', [...args, `${user}@127.0.0.1`, command], { encoding: 'utf8' });
    return { stdout, stderr, exitCode: status };
  }

  beforeAll(async () => {
    const accounts = Object.fromEntries(SHELLS.map((shell) => [shell, `/usr/bin/${shell}`]));
    alarm = createAlarm();
    [reacher, sshd] = await Promise.all([startReacher(), startSshd({ accounts, env: alarm.env })]);
    owner = await reacher.member(OWNER);
    await sshd.register(reacher, 'web', [owner]);
    await reacher.rule('allow', { member: OWNER, host: 'web', login: '*' });
    key = keyPair(join(sshd.dir, 'client'));
    sshd.authorize(key.publicKey);
  });
  afterAll(() => Promise.all([reacher.stop(), sshd.stop(), alarm.stop()]));

  describe.each(['root', ...SHELLS])('as %s', (user) => {
    test("the bytes and exit code are those of OpenSSH's client", async () => {
      expect((await run(user, 'whoami')).stdout).toBe(`${user}\n`);
      for (const command of COMMANDS) expect(await run(user, command), command).toMatchObject(openSsh(user, command));
    });

    test('cwd is taken as text', async () => {
      const name = String.raw`-it's a "dir" $HOME !x \ \\ * $(id) ${'`id`'};`;
      mkdirSync(join(sshd.dir, user, name));
      for (const cwd of [name, `~/${name}`, join(sshd.dir, user, name)]) {
        expect(await run(user, '/bin/pwd', { cwd })).toMatchObject({ stdout: `${join(sshd.dir, user, name)}\n` });
      }
      expect(await run(user, 'echo ran\necho ran', { cwd: 'missing' })).toMatchObject({ success: false, stdout: '' });
    });

    test('a timeout ends the remote process', async () => {
      const command = `sh -c 'echo $$; exec sleep 100' | sh -c 'head -n 1; ${alarm.ring}; cat'; true`;
      const result = await run(user, command, { timeout: alarm.timeout });
      expect(result).toMatchObject({ timed_out: true, hint: expect.not.stringContaining('did not confirm') });
      expect(result.stdout).toMatch(/^\d+\n$/);
      expect(isRunning(result.stdout)).toBe(false);
    });
  });
});
