import {
  chownSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { hasAccounts, hasSshd, isRunning, startSshd } from '../../support/sshd.ts';
import { createAlarm } from './alarm.ts';

/** The command's parent is a copy of our shell, whose arguments name the spool. */
const PRINT_SPOOL = String.raw`ls -d {/dev/shm,/tmp}/$(grep -ao 'reacher-job-\w*' /proc/$PPID/cmdline) 2>/dev/null`;
const textOf = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : '');

describe.skipIf(!hasSshd)('what a command has on its host', () => {
  let reacher, sshd, owner, alarm;
  const run = (command, args = {}) => owner.call('ssh_exec', { hostname: 'web', command, ...args });

  beforeAll(async () => {
    alarm = createAlarm();
    [reacher, sshd] = await Promise.all([startReacher(), startSshd({ env: alarm.env })]);
    owner = await reacher.member(OWNER);
    await sshd.register(reacher, 'web', [owner]);
    await reacher.rule('allow', { member: OWNER, host: '*', login: '*' });
  });
  afterAll(() => Promise.all([reacher.stop(), sshd.stop(), alarm.stop()]));

  test('its spool is private, and is emptied when it ends', async () => {
    const spool = (await run(PRINT_SPOOL, { stdin: 'secret' })).stdout.trim();
    expect(statSync(spool).mode & 0o777).toBe(0o700);
    await expect.poll(() => readdirSync(spool).filter((name) => statSync(join(spool, name)).size > 0)).toEqual([]);
  });

  test("a job's spool is bounded, and goes once its end is stored", async () => {
    const command = `${PRINT_SPOOL} > ~/spool; yes | head -c 60000000; touch ~/flooded; sleep 100`;
    const { job } = await run(command, { wait: 0 });
    await expect.poll(() => existsSync(join(sshd.home, 'flooded'))).toBe(true);
    const spool = textOf(join(sshd.home, 'spool')).trim();
    const sizes = readdirSync(spool).map((name) => statSync(join(spool, name), { throwIfNoEntry: false })?.size ?? 0);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(8 * 2 ** 20);
    expect((await run(undefined, { job, stop: true })).omitted_bytes).toBeGreaterThan(57_000_000);
    await expect.poll(() => existsSync(spool)).toBe(false);
  });

  /** Puts a link to a directory of the same account in a spool's place. */
  function replace(spool, name) {
    expect(spool).toMatch(/\/reacher-job-\w+$/);
    const target = join(sshd.home, name);
    mkdirSync(target);
    chownSync(target, statSync(spool).uid, statSync(spool).gid);
    writeFileSync(join(target, 'precious'), 'kept');
    renameSync(spool, `${spool}-old`);
    symlinkSync(target, spool);
    for (const path of [spool, `${spool}-old`]) onTestFinished(() => rmSync(path, { recursive: true, force: true }));
    return target;
  }

  test('a link in the place of an idle spool gets no stdin, and the command runs elsewhere', async () => {
    const spool = (await run(PRINT_SPOOL)).stdout.trim();
    await expect.poll(() => readdirSync(spool).sort()).toEqual(['.stderr', '.stdout', 'stderr.0', 'stdout.0']);
    const target = replace(spool, 'idle');
    expect(await run('cat', { stdin: 'private' })).toMatchObject({ stdout: 'private', exitCode: 0 });
    expect(readdirSync(target)).toEqual(['precious']);
  });

  test('a job whose spool is replaced writes nothing there, and still ends on time', async () => {
    const file = join(sshd.home, 'replaced');
    const command = `echo $$ $(${PRINT_SPOOL}) > ${file}; while :; do echo private; sleep 0.1; done`;
    const { job } = await run(command, { wait: 0, timeout: alarm.timeout });
    await expect.poll(() => textOf(file)).toMatch(/\n/);
    const [pid, spool] = textOf(file).trim().split(' ');
    const target = replace(spool, 'busy');
    expect(await run(undefined, { job })).toMatchObject({ code: 'connection_lost' });
    await run(alarm.ring);
    await expect.poll(() => isRunning(Number(pid))).toBe(false);
    expect(readdirSync(target)).toEqual(['precious']);
  });

  test('a child under nohup prints on to its end', async () => {
    const loop = 'until [ -e ~/last ]; do seq 2000 || exit; sleep 0.1; done; seq 200000 && touch ~/printed';
    const { exitCode, stdout } = await run(`${PRINT_SPOOL}; nohup sh -c '${loop}' &`);
    const [spool] = stdout.split('\n');
    expect([exitCode, spool]).toEqual([0, expect.stringContaining('reacher-job-')]);
    await expect.poll(() => existsSync(spool)).toBe(false);
    writeFileSync(join(sshd.home, 'last'), '');
    await expect.poll(() => existsSync(join(sshd.home, 'printed'))).toBe(true);
  });

  test('stop ends children that left the session, and doubts one that it cannot find', async () => {
    async function stopWith(prefix, redirect) {
      const file = join(sshd.home, 'daemon');
      writeFileSync(file, '');
      const daemon = `${prefix} sh -c 'echo $$ > ${file}; exec sleep 100' ${redirect}`;
      const { job } = await run(`${daemon}; sleep 100`, { wait: 0 });
      await expect.poll(() => textOf(file)).toMatch(/\n/);
      return { ...(await run(undefined, { job, stop: true })), pid: Number(textOf(file)) };
    }
    const found = await stopWith('setsid -f', '>/dev/null 2>&1');
    expect([found.stopped, found.hint, isRunning(found.pid)]).toEqual([true, undefined, false]);
    const hidden = await stopWith('env -i setsid -f', '');
    process.kill(hidden.pid);
    expect(hidden.hint).toMatch(/did not confirm/);
  });

  test('signals, process groups and descriptors are as under sshd', async () => {
    expect(await run('exit 137')).toMatchObject({ exitCode: 137 });
    expect(await run('echo bye; kill 0')).toMatchObject({ stdout: 'bye\n', signal: 'SIGTERM' });
    const { stdout } = await run('grep SigIgn /proc/self/status; ls /proc/$$/fd; test -p /dev/stdin && echo pipe');
    expect(stdout).toMatch(/^SigIgn:\s0+\n0\n1\n2\npipe\n$/);
  });

  test('no output is lost when its relays are killed', async () => {
    const relays = `$(grep -ls "$(grep -ao 'reacher-job-\\w*' /proc/$PPID/cmdline)" /proc/[0-9]*/cmdline | tr -cs 0-9 ,)`;
    const copiers = `$(pgrep -x dd -P "$(echo ${relays} | sed 's/^,//; s/,$//')")`;
    const command = `until set -- ${copiers}; [ $# = 2 ]; do sleep 0.1; done; kill $@; sleep 0.5; echo still`;
    expect(await run(command)).toEqual(expect.objectContaining({ stdout: 'still\n', exitCode: 0 }));
  });

  test('stdin may hold any character, and is never taken for a command', async () => {
    const stdin = "a\0'; touch ~/ran\n}\ntouch ~/ran\n";
    expect(await run('cat', { stdin })).toMatchObject({ stdout: stdin });
    expect(await run('true', { stdin })).toMatchObject({ success: true });
    expect(await run('cat; ls ~/ran')).toMatchObject({ stdout: '', exitCode: 2 });
  });

  describe.skipIf(!hasAccounts)('a host that cannot keep it', () => {
    const FORCED = 'echo "$SSH_ORIGINAL_COMMAND" >> ~/seen; sh -c "$SSH_ORIGINAL_COMMAND"';
    let other;

    beforeAll(async () => {
      other = await startSshd({ accounts: { restricted: '/bin/rbash', bare: '/bin/bash' } });
      await other.register(reacher, 'other', [owner]);
      writeFileSync(join(other.dir, 'bare', '.bashrc'), 'PATH=~/bin:$PATH\n');
    });
    afterAll(() => other.stop());

    // Where it cannot be killed, it ends with its channel.
    const ENDLESS = 'while echo; do sleep 0.2; done';

    async function runsAsItIs(args, because) {
      expect(await run('echo "a  b"; exit 3', args)).toMatchObject({ stdout: 'a  b\n', exitCode: 3 });
      const { job, note } = await run(ENDLESS, { ...args, wait: 0 });
      expect(note).toMatch(because);
      // A stop could otherwise overtake the command's start.
      await expect.poll(async () => (await run(undefined, { job, wait: 0 })).stdout).toContain('\n');
      expect(await run(undefined, { job, stop: true })).toMatchObject({ stopped: true });
    }

    test('under a restricted shell, a job says that it would not survive', async () => {
      expect(await run('echo $0', { hostname: 'other', user: 'restricted' })).toMatchObject({ stdout: 'rbash\n' });
      const command = 'until [ -e go ]; do sleep 0.1; done';
      const { job, note } = await run(command, { hostname: 'other', user: 'restricted', wait: 0 });
      expect(note).toMatch(/would not survive .* restricted shell/);
      writeFileSync(join(other.dir, 'restricted', 'go'), '');
      expect(await run(undefined, { job })).toMatchObject({ exitCode: 0 });
    });

    test('so does one with nowhere to write', async () => {
      const full = 'mkdir -p ~/bin; echo "echo tmpfs 9 9 0 100% /" > ~/bin/df; chmod +x ~/bin/df';
      await run(full, { hostname: 'other', user: 'bare' });
      await other.restart();
      await runsAsItIs({ hostname: 'other', user: 'bare' }, /nowhere to write/);
    });

    test.each(['ForceCommand', 'command='])('%s sees each command as it was written', async (how) => {
      const forced = await startSshd({ config: how === 'ForceCommand' ? [`ForceCommand ${FORCED}`] : [] });
      onTestFinished(forced.stop);
      const hostname = `forced${how.length}`;
      await forced.register(reacher, hostname);
      const { publicKey } = await reacher.api('GET', `/ssh-keys/${OWNER}`);
      forced.authorize(how === 'command=' ? `command=${JSON.stringify(FORCED)} ${publicKey}` : publicKey);
      await runsAsItIs({ hostname }, /forced command/);
      const seen = textOf(join(forced.home, 'seen')).split('\n');
      const written = ['echo "a  b"; exit 3', ENDLESS];
      // A key's forced command is announced at the login. The server's own is found by asking, once, which also shows
      // that it passes commands on, and so the one that kills.
      const asked = [expect.stringContaining('reacher-job-'), ...written, 'exec /bin/sh'];
      expect(seen).toEqual([...(how === 'command=' ? written : asked), '']);
    });

    test('a stop does not start a forced command again, and the start that found it out is told', async () => {
      const script = `echo start >> ~/starts; case $SSH_ORIGINAL_COMMAND in deploy) ${ENDLESS}; esac`;
      const forced = await startSshd({ config: [`ForceCommand ${script}`] });
      onTestFinished(forced.stop);
      await forced.register(reacher, 'deploys', [owner]);
      const { job, note } = await run('deploy', { hostname: 'deploys', wait: 0 });
      expect(note).toContain('ran twice');
      expect(await run(undefined, { job, stop: true })).toMatchObject({ stopped: true });
      expect((await run('status', { hostname: 'deploys' })).note).toBeUndefined();
      await expect.poll(() => textOf(join(forced.home, 'starts'))).toBe('start\n'.repeat(3));
    });
  });
});
