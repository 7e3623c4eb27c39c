import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { hasSshd, isRunning, startSshd } from '../../support/sshd.ts';
import { createVisitor } from '../../support/visitor.ts';
import { createAlarm } from './alarm.ts';

describe.skipIf(!hasSshd)('running a command', () => {
  let reacher, sshd, owner, alarm;
  const run = (command, args = {}) => owner.call('ssh_exec', { hostname: 'web', command, ...args });

  beforeAll(async () => {
    alarm = createAlarm();
    [reacher, sshd] = await Promise.all([startReacher({ ownProcess: true }), startSshd({ env: alarm.env })]);
    owner = await reacher.member(OWNER);
    await sshd.register(reacher, 'web', [owner], { tags: ['fleet'] });
    await sshd.register(reacher, 'db', [], { tags: ['tag:Fleet'] });
    await sshd.register(reacher, 'down', [], { port: 9 });
    await reacher.rule('allow', { member: OWNER, host: '*' });
  });
  afterAll(() => Promise.all([reacher.stop(), sshd.stop(), alarm.stop()]));

  test('both streams come back untrimmed, and the exit code decides success', async () => {
    const command = 'echo out; echo warn >&2';
    const invocation = { hostname: 'web', user: sshd.login, command, shell: 'cmd' };
    expect(await run(command)).toEqual({
      success: true,
      ...invocation,
      stdout: 'out\n',
      stderr: 'warn\n',
      exitCode: 0,
    });
    expect(await run('exit 3')).toMatchObject({
      success: false,
      exitCode: 3,
      code: 'command_failed',
      hint: expect.stringContaining('stderr'),
    });
    expect(await run('kill -KILL $$')).toMatchObject({ success: false, exitCode: null, signal: 'SIGKILL' });
  });

  test('stdin is empty unless given, writes a file exactly, and stays out of the audit log', async () => {
    expect(await run('cat')).toMatchObject({ success: true, stdout: '' });
    const stdin = `\ufeffplain words 你好\r\n${'x'.repeat(1_500_000)}`;
    expect(await run('cat > file', { stdin, cwd: sshd.home })).toMatchObject({ success: true });
    expect(readFileSync(join(sshd.home, 'file'), 'utf8') === stdin).toBe(true);
    expect(JSON.stringify(await reacher.api('GET', '/audit?limit=5'))).not.toContain('plain words');
  });

  test('a command that ignores a large stdin still ends', async () => {
    expect(await run('echo done', { stdin: '你'.repeat(1_200_000) })).toMatchObject({
      success: true,
      stdout: 'done\n',
    });
  });

  test('no part of a command runs when cwd is missing', async () => {
    const marker = join(sshd.home, 'marker');
    const result = await run(`true; touch ${marker}\ntouch ${marker}`, { cwd: '/no/such/dir' });
    expect(result).toMatchObject({ success: false, stderr: expect.stringContaining('/no/such/dir') });
    expect(existsSync(marker)).toBe(false);
  });

  test('cwd may start at the home directory', async () => {
    mkdirSync(join(sshd.home, 'a b'));
    expect((await run('pwd', { cwd: '~/a b' })).stdout).toBe(`${sshd.home}/a b\n`);
  });

  test('a command is over when its shell is, and a later timeout spares the child that it left', async () => {
    const { stdout: child, ...result } = await run('sleep 100 & echo $!');
    expect(result).toMatchObject({ success: true, exitCode: 0 });
    expect(await run('sleep 100', { timeout: 0.5 })).toMatchObject({ timed_out: true });
    expect(isRunning(child)).toBe(true);
    process.kill(Number(child));
  });

  test('a timeout ends what ignores TERM and what has its own process group, but no other command', async () => {
    const other = run('until [ -e go ]; do sleep 0.2; done', { cwd: sshd.home, wait: 45 });
    const command = `timeout 100 sleep 100 & echo $!; trap '' TERM; echo $$; ${alarm.ring}; sleep 100`;
    const result = await run(command, { timeout: alarm.timeout });
    expect(result).toMatchObject({ success: false, timed_out: true, code: 'timeout' });
    expect(result.stdout.trim().split('\n').map(isRunning)).toEqual([false, false]);
    await run('touch go', { cwd: sshd.home });
    expect(await other).toMatchObject({ success: true, exitCode: 0 });
  });

  test('bytes that are not UTF-8 are marked', async () => {
    expect(await run(String.raw`printf 'a\377\0b'`)).toMatchObject({ stdout: 'a\ufffd\0b', note: expect.any(String) });
  });

  test('a large output keeps its head and tail, in bounded memory', async () => {
    const memory = () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${reacher.pid}/status`, 'utf8'))[1]) * 1024;
    const before = memory();
    const result = await run('echo first; yes | head -c 400000000; echo last', { wait: 45 });
    expect(result.stdout).toMatch(/^first\ny\n/);
    expect(result.stdout).toMatch(/y\nlast\n$/);
    expect(result).toMatchObject({ note: expect.stringContaining('were dropped') });
    expect(result.omitted_bytes).toBeGreaterThan(397_000_000);
    expect(memory() - before).toBeLessThan(200_000_000);
  });

  test('forty calls at once each get their own output', async () => {
    const numbers = Array.from({ length: 40 }, (_, i) => `${i}\n`);
    const results = await Promise.all(numbers.map((number) => run(`sleep 0.2; echo ${number}`)));
    expect(results.map(({ stdout }) => stdout)).toEqual(numbers);
  });

  test('several hosts give one result each, and one failure hides no other', async () => {
    expect(await run('echo hi', { hostname: 'web, down,WEB, db' })).toMatchObject({
      success: false,
      hint: expect.stringContaining('results'),
      results: [
        { hostname: 'web', success: true, stdout: 'hi\n' },
        { hostname: 'down', success: false, code: 'connection_refused' },
        { hostname: 'db', success: true, stdout: 'hi\n' },
      ],
    });
    const tagged = await run('true', { hostname: 'tag:fleet' });
    expect(tagged).toMatchObject({ success: true, results: [{ hostname: 'db' }, { hostname: 'web' }] });
  });

  test('one approval runs a command once on each of its hosts', async () => {
    const [second, ana] = [await startSshd(), await reacher.member('ana@example.com')];
    onTestFinished(second.stop);
    await sshd.register(reacher, 'asks-1', [ana]);
    await second.register(reacher, 'asks-2', [ana]);
    await reacher.rule('ask', { member: ana.email, host: 'asks-*' });
    const visitor = createVisitor(reacher.url);
    await visitor.join(ana.link);
    const call = () => ana.call('ssh_exec', { hostname: 'asks-1, asks-2', command: 'echo ran >> runs', cwd: '~' });
    const runs = () =>
      [sshd, second].map(({ home }) => join(home, 'runs')).map((it) => existsSync(it) && readFileSync(it, 'utf8'));

    const asked = await call();
    expect([asked.code, runs()]).toEqual(['approval_required', [false, false]]);
    await visitor.approve(asked);
    expect(await call()).toMatchObject({ success: true, results: [{ hostname: 'asks-1' }, { hostname: 'asks-2' }] });
    expect([(await call()).code, runs()]).toEqual(['approval_required', ['ran\n', 'ran\n']]);
  });

  test('a client that asks for progress gets it', async () => {
    const params = {
      name: 'ssh_exec',
      arguments: { hostname: 'web', command: 'sleep 3' },
      _meta: { progressToken: 7 },
    };
    const headers = { accept: 'application/json, text/event-stream' };
    const events = await (await reacher.rpc(owner.token, 'tools/call', params, { headers })).text();
    expect(events).toMatch(/notifications\/progress.*Still running.*exitCode/s);
  });

  test.each([
    [{ hostname: ' Web. ' }],
    [{ user: '', cwd: '', job: '', stdin: '', stop: 'false' }],
    [{ wait: '600', timeout: '20', shell: 'CMD' }],
    [{ hostname: ['web'] }],
  ])('%j works as clean input does', async (args) => {
    expect(await run('echo hi', args)).toMatchObject({ success: true, hostname: 'web', stdout: 'hi\n' });
  });

  test.each([
    [{ command: ' ' }, /command: required/],
    [{ hostname: undefined }, /hostname: required/],
    [{ command: 'a\0b' }, /NUL/],
    [{ job: 'job_1' }, /job goes without command/],
    [{ stop: true }, /stop needs the job/],
    [{ hostname: 'a@web', user: 'b' }, /names the login a/],
    [{ cwd: '/tmp\nid' }, /cwd/],
  ])('%j is refused with its cause', async (args, error) => {
    expect(await run('true', args)).toMatchObject({ code: 'invalid_input', error: expect.stringMatching(error) });
  });
});
