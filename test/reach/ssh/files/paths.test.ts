import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hasAccounts, hasSshd, startSshd } from '../../../support/sshd.ts';
import { SECRET, startHosts } from './support.ts';

const SHELLS = ['dash', 'zsh', 'fish', 'tcsh', 'rbash'].filter((shell) => fs.existsSync(`/usr/bin/${shell}`));
const textAt = (path) => fs.readFileSync(path, 'latin1');

describe.skipIf(!hasSshd)('a file at a path', () => {
  let it;
  beforeAll(async () => {
    const accounts = hasAccounts ? Object.fromEntries(SHELLS.map((name) => [name, `/usr/bin/${name}`])) : undefined;
    it = await startHosts({ web: [{ effect: 'allow', login: '*' }] }, { sshd: { accounts } });
  });
  afterAll(() => it.stop());

  test('is read, edited at that revision, and not at a stale one', async () => {
    const path = it.file('a\nport 80\nz\n');
    const place = { success: true, hostname: 'web', user: it.sshd.login, path };
    const revision = expect.stringMatching(/^[0-9a-f]{16}$/);
    const read = await it.call({ path });
    expect(read).toEqual({ ...place, revision, size: 12, content: 'a\nport 80\nz\n' });
    const edited = await it.call({ path, revision: read.revision, edit: [{ old: '80', new: '443' }] });
    const diff = `--- ${path}\n+++ ${path}\n@@ -1,3 +1,3 @@\n a\n-port 80\n+port 443\n z\n`;
    expect(edited).toEqual({ ...place, revision, size: 13, diff });
    const line = { revision: edited.revision, lines: '2-2', total_lines: 3, content: 'port 443\n' };
    expect(await it.call({ path, lines: 2 })).toMatchObject(line);
    expect(await it.call({ path, lines: '2-', find: 'PORT' })).toMatchObject({
      content: expect.stringMatching(/^2:port 443/),
    });
    expect(await it.call({ path, revision: read.revision, content: 'x' })).toMatchObject({ code: 'conflict' });
    expect([textAt(path), fs.readdirSync(dirname(path))]).toEqual(['a\nport 443\nz\n', ['app.conf']]);
  });

  test('is created, left alone if nothing differs, and emptied', async () => {
    const path = it.file();
    expect(await it.call({ path })).toMatchObject({ code: 'not_found' });
    expect(await it.call({ path, content: 'é\n' })).toMatchObject({ created: true, size: 3 });
    const { ino } = fs.statSync(path);
    expect(await it.call({ path, content: 'é\n' })).toMatchObject({ unchanged: true, diff: '' });
    expect(fs.statSync(path).ino).toBe(ino);
    expect(await it.call({ path, content: '' })).toMatchObject({ success: true, size: 0 });
  });

  test('keeps its mode, owner, line ends and the links that lead to it', async () => {
    const path = it.file('one\r\ntwo\r\n');
    if (hasAccounts) fs.chownSync(path, 1234, 5678);
    fs.chmodSync(path, 0o2750);
    const [near, far] = [`${path}.link`, it.file()];
    fs.symlinkSync('app.conf', near);
    fs.symlinkSync(near, far);
    const { mode, uid, gid } = fs.statSync(path);
    expect(await it.call({ path: far, content: 'one\nthree\n' })).toMatchObject({ success: true });
    expect([textAt(path), fs.readlinkSync(far)]).toEqual(['one\r\nthree\r\n', near]);
    expect(fs.statSync(path)).toMatchObject({ mode, uid, gid });
  });

  test('line ranges and edits agree with its bytes', async () => {
    const line = fc.string({ unit: fc.constantFrom(...'ab é\t$\\\'"'), maxLength: 6 });
    const style = fc.tuple(fc.constantFrom('utf8', 'latin1', 'utf16le'), fc.constantFrom('\n', '\r\n'));
    const property = fc.asyncProperty(fc.array(line, { minLength: 1 }), style, fc.nat(), fc.nat(3), line, check);
    async function check(words, [encoding, end], pick, more, added) {
      const lines = words.map(
        (word, index) => `${index === 0 && encoding === 'utf16le' ? '\ufeff' : ''}é<${index}>${word}${end}`,
      );
      const [path, from] = [it.file(Buffer.from(lines.join(''), encoding)), pick % lines.length];
      const { content, revision } = await it.call({ path, lines: `${from + 1}-${from + 1 + more}` });
      expect(content).toBe(lines.slice(from, from + 1 + more).join(''));
      await it.call({ path, revision, edit: [{ old: content.replaceAll('\r', ''), new: `${added}\n` }] });
      expect(fs.readFileSync(path)).toEqual(
        Buffer.from(lines.toSpliced(from, 1 + more, added + end).join(''), encoding),
      );
    }
    await fc.assert(property, { numRuns: 15 });
  });

  test('a secret in it survives an edit, is never shown, and cannot be guessed at', async () => {
    const path = it.file(`token=${SECRET}\nport=80\n`);
    const edited = await it.call({ path, edit: [{ old: '80', new: '81' }] });
    expect(edited).toMatchObject({ diff: expect.stringContaining(' token=[REDACTED]\n-port=80'), redacted: 1 });
    expect(await it.call({ path, lines: '1' })).toMatchObject({ content: 'token=[REDACTED]\n', redacted: 1 });
    const guess = (old) => it.call({ path, edit: [{ old, new: old }] });
    expect(await guess('token=the')).toEqual(await guess('token=xyz'));
    expect(await it.call({ path, content: 'token=[REDACTED]\n' })).toMatchObject({ code: 'invalid_input' });
    expect(textAt(path)).toBe(`token=${SECRET}\nport=81\n`);
  });

  test('a diff shows that one secret replaces another, and edits cannot put one together', async () => {
    const other = 'echo one; echo two';
    await it.reacher.api('POST', '/connections', { name: 'other', origin: 'https://other.example.com' });
    await it.reacher.api('PUT', '/credentials/other', { shared: true, secret: other });
    const path = it.file(`run=${SECRET}\necho one; END\n`);
    const pieces = await it.call({ path, edit: [{ old: 'END', new: 'echo two' }] });
    expect([pieces.code, textAt(path)]).toEqual(['holds_secret', `run=${SECRET}\necho one; END\n`]);
    const { diff } = await it.call({ path, content: `run=${other}\necho one; END\n` });
    expect(diff).toContain('-run=[REDACTED]\n+run=[REDACTED]\n');
  });

  test('of writers at one revision, one wins', async () => {
    const path = it.file('0');
    const { revision } = await it.call({ path });
    const results = await Promise.all(['1', '2', '3'].map((content) => it.call({ path, revision, content })));
    expect(results.map(({ code }) => code).sort()).toEqual(['conflict', 'conflict', undefined]);
    expect(textAt(path)).toBe(String(results.findIndex(({ success }) => success) + 1));
  });

  test('a large one gives lines and is searched, and is too large to edit', async () => {
    const path = it.file(Array.from({ length: 300_000 }, (_, index) => `line ${index + 1}\n`).join(''));
    expect(await it.call({ path, lines: '250000-250001' })).toMatchObject({ content: 'line 250000\nline 250001\n' });
    expect(await it.call({ path, tail: 1 })).toMatchObject({ body: 'line 300000\n' });
    expect(await it.call({ path, edit: [{ old: 'line 1\n', new: '' }] })).toMatchObject({ code: 'too_large' });
  });

  test('what cannot be done is named, and changes nothing', async () => {
    const path = it.file('x x');
    fs.linkSync(path, `${path}.hard`);
    fs.symlinkSync(`${path}.loop`, `${path}.loop`);
    fs.symlinkSync('app.conf\n', `${path}.odd`);
    execFileSync('mkfifo', [`${path}.pipe`]);
    await it.sshd.register(it.reacher, 'win', [], { os: 'windows' });
    await it.reacher.rule('allow', { everyone: true, host: 'win' });
    for (const [args, error] of [
      [{ content: 'y' }, /hard links/],
      [{ edit: [{ old: 'x', new: 'y' }] }, /more than once/],
      [{ path: dirname(path) }, /is a directory/],
      [{ path: `${path}.loop` }, /link that cannot be followed/],
      [{ path: `${path}.odd` }, /has a line break/],
      [{ path: `${path}.pipe` }, /a pipe/],
      [{ path: `${path}.d/new`, content: 'y' }, /directory that does not exist/],
      [{ path: 'a', cwd: `${path}.d` }, /directory that does not exist/],
      [{ command: 'ls' }, /goes without command/],
      [{ content: 'y', lines: '1' }, /do not go together/],
      [{ lines: '5-2' }, /expected a range/],
      [{ path: undefined, command: 'cat', content: 'y' }, /content goes with path/],
      [{ hostname: 'web,win' }, /takes one host/],
      [{ hostname: 'win' }, /runs Windows/],
    ]) {
      expect((await it.call({ path, ...args })).error).toMatch(error);
    }
    expect([textAt(path), fs.readdirSync(dirname(path)).length]).toEqual(['x x', 5]);
  });

  test('is edited through a bastion', async () => {
    const inner = await startSshd();
    onTestFinished(inner.stop);
    await inner.register(it.reacher, 'inner', [it.admin], { via: 'web' });
    await it.reacher.rule('allow', { everyone: true, host: 'inner' });
    expect(await it.call({ path: '~/a', content: 'one' }, 'inner')).toMatchObject({ created: true });
    await it.call({ path: 'a', cwd: inner.home, edit: [{ old: 'one', new: 'two' }] }, 'inner');
    expect(textAt(join(inner.home, 'a'))).toBe('two');
  });

  test.runIf(hasAccounts).each(SHELLS)('its path stays text under %s', async (user) => {
    const path = String.raw`-it's a "file" $HOME !x \ * $(id);`;
    const written = await it.call({ user, path, content: 'hello' });
    if (user === 'rbash') return expect(written.error).toMatch(/no POSIX shell/);
    expect(textAt(join(it.sshd.dir, user, path))).toBe('hello');
    const { file } = await it.call({ user, path: `~/${path}`, save: true });
    expect(await it.call({ user, file, command: "cat\necho ' there'" })).toMatchObject({ stdout: 'hello there\n' });
  });

  test.runIf(hasAccounts)("another's file is not taken over, even where it may be written", async () => {
    const path = join(it.sshd.dir, 'dash', 'shared');
    fs.writeFileSync(path, 'old', { mode: 0o600 });
    expect((await it.call({ user: 'dash', path })).error).toMatch(/cannot be read/);
    fs.chmodSync(path, 0o644);
    expect((await it.call({ user: 'dash', path, content: 'new' })).error).toMatch(/cannot be written/);
    fs.chmodSync(path, 0o666);
    expect((await it.call({ user: 'dash', path, content: 'new' })).error).toMatch(/has an owner/);
    expect([textAt(path), fs.statSync(path).uid]).toEqual(['old', 0]);
  });
});
