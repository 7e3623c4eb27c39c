import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { scratchDir } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { startScriptedSsh } from '../../support/scripted-ssh.ts';
import { hasSshd, isRunning, startSshd } from '../../support/sshd.ts';

let reacher, owner;

beforeAll(async () => {
  reacher = await startReacher();
  owner = await reacher.member(OWNER);
  await reacher.rule('allow', { member: OWNER, host: '*' });
});
afterAll(() => reacher.stop());

describe('the command lines that Windows gets', () => {
  let server;
  const run = (command, args = {}) => owner.call('ssh_exec', { hostname: 'win', command, ...args });

  beforeAll(async () => {
    server = await startScriptedSsh();
    const host = { name: 'win', address: '127.0.0.1', port: server.port, login: 'CORP\\ops', os: 'Windows' };
    await reacher.api('POST', '/hosts', host);
  });
  afterAll(() => server.stop());

  test('cmd gets the command as it is, after a cd that must succeed', async () => {
    const command = 'dir "C:\\Program Files" & echo %PATH% ^| 你好';
    await run(`${command}\r\n`);
    await run(command, { cwd: 'D:\\a & b' });
    expect(server.commands).toEqual([command, `(cd /d "D:\\a & b" || exit 1) & ${command}`]);
  });

  test.each([
    ['echo a\necho b', {}, /first line/],
    [`echo ${'x'.repeat(8_191)}`, {}, /at most/],
    ['dir', { cwd: 'C:\\" & calc & "' }, /cwd/],
    ['dir', { cwd: '%TEMP%' }, /cwd/],
    ['dir', { cwd: 'C:\\$(ni m)' }, /cwd/],
  ])('what cmd would mangle is refused (%#)', async (command, args, error) => {
    const sent = server.commands.length;
    expect(await run(command, args)).toMatchObject({ code: 'invalid_input', error: expect.stringMatching(error) });
    expect(server.commands).toHaveLength(sent);
  });

  test.each([10, 2_500, 60_000])("a PowerShell script of %i characters fits cmd's line", async (length) => {
    await run(`echo ${'x'.repeat(length)}`, { shell: 'powershell', cwd: `C:\\${"'".repeat(990)}`, stdin: 'a' });
    expect(server.commands.at(-1)).toMatch(/^powershell( -?\w+)+ [\w+/=]+$/);
    expect(server.commands.at(-1).length).toBeLessThan(8_191);
  });

  test('errors in CLIXML come back as text', async () => {
    server.exec = (accept) => {
      const channel = accept().resume();
      channel.stderr.write('#< CLIXML\r\n<Objs Version="1.1.0.1"><S S="Error">oops_x000D__x000A_</S></Objs>');
      channel.exit(1);
      channel.end();
    };
    expect(await run('Write-Error oops', { shell: 'powershell' })).toMatchObject({ exitCode: 1, stderr: 'oops\r\n' });
  });

  test("a timeout kills the command's process tree from a second channel", async () => {
    const channels = [];
    server.exec = (accept) => {
      if (channels.push(accept().resume()) < 2) return;
      for (const [index, channel] of channels.entries()) {
        channel.exit(1 - index);
        channel.end();
      }
    };
    expect(await run('ping -t localhost', { timeout: 0.2 })).toMatchObject({
      timed_out: true,
      hint: expect.stringContaining('longer timeout'),
    });
    const script = Buffer.from(server.commands.at(-1).split(' ').at(-1), 'base64').toString('utf16le');
    expect(script).toContain('taskkill /T /F');
    await expect.poll(() => server.sockets.size).toBe(0);
  });
});

// Opt in with TEST_PWSH=/path/to/pwsh.
describe.skipIf(!hasSshd || !process.env.TEST_PWSH)('real PowerShell behind sshd', () => {
  let sshd, bin;
  const run = (command, args = {}) =>
    owner.call('ssh_exec', { hostname: 'ps', shell: 'powershell', command, wait: 45, ...args });

  beforeAll(async () => {
    bin = scratchDir();
    const launcher = `#!/bin/sh\nexec '${process.env.TEST_PWSH}' "$@"\n`;
    for (const name of ['pwsh', 'powershell']) writeFileSync(join(bin, name), launcher, { mode: 0o755 });
    const env = {
      POWERSHELL_TELEMETRY_OPTOUT: '1',
      POWERSHELL_UPDATECHECK: 'Off',
    };
    sshd = await startSshd({ env: { PATH: `${bin}:/usr/bin:/bin`, ...env } });
    await sshd.register(reacher, 'ps', [owner], { os: 'windows' });
    await sshd.register(reacher, 'linux', []);
  });
  afterAll(async () => {
    await sshd.stop();
    rmSync(bin, { recursive: true });
  });

  test.each([
    [
      `Write-Output '{"a": "b c", "d": [1]}'; "{""e"": 1}"`,
      { stdout: '{"a": "b c", "d": [1]}\n{"e": 1}\n', stderr: '' },
    ],
    ['Write-Output "你好 😀 it’s"; Write-Host é # comment', { stdout: '你好 😀 it’s\né\n', stderr: '', exitCode: 0 }],
    ['Write-Progress -Activity a -Status b; "done"', { stdout: 'done\n', stderr: '' }],
    ['[pscustomobject]@{Name="row"}; exit 5', { stdout: expect.stringContaining('row'), exitCode: 5 }],
    ['"a" * 500; 1..2', { stdout: `${'a'.repeat(500)}\n1\n2\n`, exitCode: 0 }],
    ['sh -c "exit 7"', { exitCode: 7 }],
    ['sh -c "exit 7"; "recovered"', { exitCode: 0 }],
    ['using namespace System.Text\nparam($a = 2)\n[StringBuilder]::new("x").Length + $a', { stdout: '3\n' }],
  ])('%s', async (command, expected) => expect(await run(command)).toMatchObject(expected));

  test.each([
    ['Write-Error oops', 'oops'],
    ['throw "坏了 <b>"', '坏了 <b>'],
    ['if (', 'Missing'],
    ['Get-Nothing', 'Get-Nothing'],
  ])('%s fails in plain text', async (command, text) => {
    const { exitCode, stderr } = await run(command);
    expect(exitCode).toBe(1);
    expect(stderr).toContain(text);
    for (const noise of ['CLIXML', '<Objs', '_x00', '\x1b', '__ok']) expect(stderr).not.toContain(noise);
  });

  test.each([0, 50_000])('a script with %i characters of padding gets its stdin and cwd', async (padding) => {
    const cwd = join(sshd.home, `it's [${padding}] ’`);
    mkdirSync(cwd);
    const command = `# ${'x'.repeat(padding)}\n@($input) -join '|'; [Console]::In.ReadToEnd().Length; /bin/pwd`;
    expect(await run(command, { cwd, stdin: '一\n二\n' })).toMatchObject({ stdout: `一|二\n4\n${cwd}\n`, stderr: '' });
  });

  test('nothing runs when cwd is missing', async () => {
    expect(await run('"ran"', { cwd: '/no/such/dir' })).toMatchObject({ success: false, stdout: '' });
  });

  test('on a POSIX host pwsh is run, and a stop ends it', async () => {
    const { job, ...first } = await run('$PID; Start-Sleep 100', { hostname: 'linux', wait: 0 });
    let pid = first.stdout;
    await expect.poll(async () => (pid += (await run(undefined, { job, wait: 1 })).stdout)).toMatch(/^\d+\n$/);
    expect(await run(undefined, { job, stop: true })).toMatchObject({ stopped: true });
    expect(isRunning(pid)).toBe(false);
  });
});
