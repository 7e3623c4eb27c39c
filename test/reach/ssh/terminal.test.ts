import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { decideSsh, sshWrites } from '../../../server/policy/host.ts';
import { createStripper } from '../../../server/reach/ssh/terminal.ts';
import { actionOf, rule } from '../../policy/ssh-action.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { hasSshd, isRunning, startSshd } from '../../support/sshd.ts';

test('escape codes are stripped wherever the packets are cut', () => {
  const bytes = Buffer.from(
    '\x1b]0;a title\x07\x1b[1;31mré\x1b(B\x1b[md\r\x1b[K\r\n\x1b[?1h\x1b=1%\r2%\x1b]8;;x\x1b\\\r',
  );
  for (let size = 1; size <= bytes.length; size++) {
    const stripper = createStripper();
    const parts = [];
    for (let at = 0; at < bytes.length; at += size) parts.push(stripper.write(bytes.subarray(at, at + size)));
    expect(Buffer.concat([...parts, stripper.end()]).toString()).toBe('réd\n1%\r2%\r');
  }
});

test('typing at a terminal is a write that no narrow rule covers, since a pager takes commands', () => {
  const rules = [rule('allow', { reads: true }), rule('allow', { command: 'git log' }), rule('ask')];
  const judged = (fields) => {
    const action = { ...actionOf('git log'), ...fields };
    return [sshWrites(action, rules), decideSsh(action, rules).verdict];
  };
  expect([{ tty: true }, { hasStdin: true }, { tty: true, hasStdin: true }].map(judged)).toEqual([
    [false, 'allow'],
    [false, 'allow'],
    [true, 'ask'],
  ]);
});

describe.skipIf(!hasSshd)('on a real sshd', () => {
  let reacher, owner, sshd;
  const run = (command, args) => owner.call('ssh_exec', { hostname: 'web1', command, tty: true, ...args });

  beforeAll(async () => {
    reacher = await startReacher();
    owner = await reacher.member(OWNER);
    sshd = await startSshd();
    for (const n of [1, 2, 3, 4, 5, 6]) await sshd.register(reacher, `web${n}`, [owner], { tags: ['web'] });
    await reacher.rule('allow', { member: OWNER, host: 'tag:web' });
  });
  afterAll(async () => {
    await reacher.stop();
    await sshd.stop();
  });

  test('a command has a terminal only with tty, and its output is plain', async () => {
    const command = "test -t 0 && test -t 1 && printf '\\033[32mok\\033[0m\\n' && echo warn >&2; exit 3";
    expect(await run(command)).toMatchObject({ stdout: 'ok\nwarn\n', stderr: '', exitCode: 3 });
    expect(await run(command, { tty: false })).toMatchObject({ stdout: '' });
  });

  test.each([
    [undefined, '0\n'],
    ['one\n', '4\n'],
    ['one\ntwo', '7\n'],
  ])('stdin %j is typed without an echo, and ends', async (stdin, stdout) => {
    expect(await run('wc -c', { stdin })).toMatchObject({ stdout });
  });

  test('what a terminal would cut is refused', async () => {
    expect(await run('wc -c', { stdin: 'x'.repeat(5_000) })).toMatchObject({ code: 'invalid_input' });
  });

  test('colour in the middle of a secret does not hide it from the scrubber', async () => {
    const [head, tail] = [owner.token.slice(0, 20), owner.token.slice(20)];
    expect((await run(`printf '%s\\033[31m%s\\n' ${head} ${tail}`)).stdout).toBe('[REDACTED]\n');
  });

  test('it becomes a job that says it is fragile, and can be stopped', async () => {
    const started = await run('echo $$ > ~/pid; exec sleep 120', { wait: 0 });
    expect(started.note).toContain('it runs with a terminal');
    const { stdout: pid } = await run('until test -s ~/pid; do sleep 0.1; done; cat ~/pid');
    expect(await owner.call('ssh_exec', { job: started.job, stop: true })).toMatchObject({ stopped: true });
    expect(isRunning(pid)).toBe(false);
  });

  test('answers of many hosts stay apart while they fit, and identical ones are grouped before any is cut', async () => {
    const command = 'seq 100; mkdir ~/first 2>/dev/null';
    const many = (args) => run(command, { hostname: 'tag:web', tty: false, ...args });
    const whole = `${Array.from({ length: 100 }, (_, index) => index + 1).join('\n')}\n`;
    const { results, truncated, note } = await many({ max_chars: 2_000 });
    expect(
      results.map(({ hostname, exitCode, stdout }) => [exitCode, hostname.split(',').length, stdout]).sort(),
    ).toEqual([
      [0, 1, whole],
      [1, 5, whole],
    ]);
    expect([truncated, note]).toEqual([undefined, expect.stringContaining('shown once')]);
    expect((await many()).results).toHaveLength(6);
  });

  test('a group that is still too long is read on with its cursor', async () => {
    const first = await run('seq 2000', { hostname: 'tag:web', tty: false, max_chars: 6_000 });
    expect(first.results).toMatchObject([{ hostname: 'web1,web2,web3,web4,web5,web6' }]);
    const rest = await owner.call('ssh_exec', { cursor: first.cursor });
    expect(rest.results).toMatchObject([{ group: 'web1 and 5 more', stdout: expect.stringContaining('\n1000\n') }]);
  });
});
