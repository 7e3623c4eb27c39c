import { hash, randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startUpstream } from '../../../support/loopback.ts';
import { hasSshd, isRunning, startSshd } from '../../../support/sshd.ts';
import { openConnection } from '../../http/support.ts';
import { SECRET, startHosts } from './support.ts';

const bytes = randomBytes(6_000_000);
const sha256 = hash('sha256', bytes);

describe.skipIf(!hasSshd)('moving files', () => {
  let it, store, file;
  const fetch = (args) => it.admin.call('fetch_external', { url: `${store.origin}/app.bin`, ...args });

  /** A host on which one program is a script of ours. */
  async function hostWith(name, program, script) {
    const bin = join(it.sshd.home, name);
    mkdirSync(bin);
    writeFileSync(join(bin, program), `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n`, { mode: 0o755 });
    const sshd = await startSshd({ env: { PATH: `${bin}:/usr/bin:/bin` } });
    onTestFinished(sshd.stop);
    await sshd.register(it.reacher, name, [it.admin]);
    await it.reacher.rule('allow', { everyone: true, host: name });
    return sshd;
  }

  beforeAll(async () => {
    it = await startHosts({ web: [{ effect: 'allow' }], db: [{ effect: 'allow' }] });
    store = await startUpstream((_, response) => response.end(bytes));
    await openConnection(it.reacher, 'store', { origin: store.origin, private: true, auth: 'none' });
    ({ file } = await fetch({ save: true }));
  });
  afterAll(() => Promise.all([it.stop(), store.stop()]));

  test('from an API to a host, to another host, and back to the API', async () => {
    const [first, second] = [it.file('old'), it.file()];
    expect(await it.call({ path: first, file })).toMatchObject({ success: true, size: bytes.length, sha256 });
    const saved = await it.call({ path: first, save: true });
    expect(saved).toMatchObject({ name: 'app.conf', size: bytes.length, sha256 });
    expect(await it.call({ path: second, file: saved.file }, 'db')).toMatchObject({ created: true });
    const printed = await it.call({ command: `cat ${second}; echo warn >&2`, save: true }, 'db');
    expect(printed).toMatchObject({ success: true, exitCode: 0, stderr: 'warn\n', sha256 });
    expect(printed).not.toHaveProperty('stdout');
    await fetch({ method: 'PUT', file: printed.file });
    expect(hash('sha256', store.requests.at(-1).body)).toBe(sha256);
  });

  test('as stdin, also of a job and of a command that is saved', async () => {
    const { job } = await it.call({ command: 'sleep 1; sha256sum', file, wait: 0 });
    expect((await it.call({ job, hostname: undefined })).stdout).toContain(sha256);
    expect(await it.call({ command: 'cat; exit 3', file, save: true })).toMatchObject({ exitCode: 3, sha256 });
  });

  test('a binary file is described, a text file that is sent has a diff, and one with a secret is not sent', async () => {
    const read = await it.call({ path: it.file(bytes.subarray(0, 5_000)) });
    expect(read).toMatchObject({ success: true, file: expect.any(String), size: 5_000 });
    expect(JSON.stringify(read).length).toBeLessThan(600);
    const text = await it.call({ path: it.file('a\nb\n'), save: true });
    expect((await it.call({ path: it.file('a\n'), file: text.file })).diff).toContain(' a\n+b\n');
    const secret = await it.call({ path: it.file(SECRET), save: true });
    expect(await it.call({ path: it.file(), file: secret.file })).toMatchObject({ code: 'holds_secret' });
  });

  test('output that does not end in time says how far it got, keeps no file, and is killed', async () => {
    const pid = it.file();
    const result = await it.call({ command: `echo $$ > ${pid}; printf abc; sleep 60`, save: true, timeout: 2 });
    expect(result).toMatchObject({ code: 'timeout', bytes_received: 3 });
    expect(result).not.toHaveProperty('file');
    await vi.waitFor(() => expect(isRunning(readFileSync(pid, 'utf8'))).toBe(false), 15_000);
  });

  test.each([
    ['damages', '[ $# = 0 ] && exec tr a b; exec cat "$@"', { error: expect.stringContaining('checksum') }],
    ['fills', '[ $# = 0 ] && head -c 1000 && exit 1; exec cat "$@"', { error: expect.stringContaining('stored') }],
    [
      'hangs-up',
      '[ $# = 0 ] && head -c 1000 && kill -9 $(ps -o ppid= -p $PPID); exec cat "$@"',
      { code: 'connection_lost', size: bytes.length, bytes_sent: expect.any(Number) },
    ],
  ])('a host that %s keeps the old file, and nothing else', async (name, script, failure) => {
    await hostWith(name, 'cat', script);
    const path = it.file('old');
    expect(await it.call({ path, file }, name)).toMatchObject({ success: false, ...failure });
    await vi.waitFor(() => expect(readdirSync(dirname(path))).toEqual(['app.conf']), 15_000);
    expect(readFileSync(path, 'utf8')).toBe('old');
  });

  test("a download that differs from the host's checksum is not kept", async () => {
    await hostWith('differs', 'openssl', '(cat; echo) | sha256sum');
    const result = await it.call({ path: it.file('abc'), save: true }, 'differs');
    expect(result).toMatchObject({ code: 'conflict', bytes_received: 3 });
  });
});
