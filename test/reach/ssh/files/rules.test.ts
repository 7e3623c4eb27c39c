import { generateKeyPairSync } from 'node:crypto';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hasSshd } from '../../../support/sshd.ts';
import { SECRET, startHosts } from './support.ts';

const edit = [{ old: 'port=80', new: 'port=443' }];
const textAt = (path) => readFileSync(path, 'utf8');

describe.skipIf(!hasSshd)('rules and approvals for files', () => {
  let it;
  const pageOf = async ({ approval_url }) => (await it.admin.visitor.go(approval_url)).html;
  const rowsAbout = async (path) => {
    const rows = await it.reacher.api('GET', '/audit?limit=30');
    return rows.filter(({ detail }) => detail.action?.command?.includes(path)).reverse();
  };

  beforeAll(async () => {
    it = await startHosts({
      web: [{ effect: 'allow', reads: true }, { effect: 'ask' }],
      asks: [{ effect: 'ask' }],
      blind: [{ effect: 'allow' }, { effect: 'deny', command: 'cat' }],
      kept: [{ effect: 'allow', dirs: ['/srv'] }],
      frozen: [{ effect: 'allow' }, { effect: 'deny', command: 'tee' }],
    });
  });
  afterAll(() => it.stop());

  test('the page shows the diff, and the approval holds for that revision alone', async () => {
    const path = it.file(`token=${SECRET}\npassword=hunter2hunter2\nport=80\n<b>\n`);
    const asked = await it.call({ path, edit });
    const page = await pageOf(asked);
    expect(page).toMatch(/token=\[REDACTED\].*"removed">-port=80\n.*"added">\+port=443\n.*&lt;b&gt;/s);
    expect(page).not.toContain(SECRET);
    await it.admin.decide(asked, 'approve');

    const original = textAt(path);
    writeFileSync(path, `${original}more\n`);
    const again = await it.call({ path, edit });
    expect([again.code, again.approval_url === asked.approval_url]).toEqual(['approval_required', false]);
    writeFileSync(path, original);
    expect(await it.call({ path, edit })).toMatchObject({ success: true });
    expect(textAt(path)).toBe(original.replace('80', '443'));

    const rows = await rowsAbout(path);
    expect(rows.map(({ detail }) => detail.action.command.slice(0, 3)).join()).toBe('cat,tee,cat,tee,cat,tee');
    expect(rows[0]).toMatchObject({ verdict: 'allow', detail: { for_diff_of: rows[1].callId } });
    expect(rows[5].detail.diff).toContain('-port=80\n+port=443');
    expect(JSON.stringify(rows)).not.toMatch(/hunter2|the-stored/);
    expect((await it.admin.visitor.go(`/audit/${rows[5].id}`)).html).toContain('"added">+port=443');
  });

  test('where reading asks too, nothing is read before the approval, and the revision binds it', async () => {
    const path = it.file('unseen\nport=80\n');
    const { revision } = await it.call({ path }, 'frozen');
    const logins = it.sshd.logins();
    expect((await it.call({ path, edit }, 'asks')).error).toMatch(/^revision: required/);
    const wrong = await it.call({ path, revision, edit: [{ old: 'absent', new: '' }] }, 'asks');
    expect([wrong.code, it.sshd.logins()]).toEqual(['approval_required', logins]);

    const approved = async (args) => {
      const asked = await it.call({ path, ...args }, 'asks');
      expect(await pageOf(asked)).not.toContain('unseen');
      await it.admin.decide(asked, 'approve');
      return it.call({ path, ...args }, 'asks');
    };
    expect((await approved({ content: 'new' })).error).toMatch(/exists already/);
    const read = await approved({});
    expect((await approved({ edit, revision: read.revision })).diff).toContain(' unseen\n-port=80');
    expect((await rowsAbout(path)).at(-1).detail.diff).toContain(' unseen');
    expect(await approved({ content: 'new', revision: read.revision })).toMatchObject({ code: 'conflict' });
  });

  test('a home of secrets is no read, so its diff does not open it', async () => {
    const path = it.file('KEY=unseen\n', '.env');
    expect(await it.call({ path })).toMatchObject({ code: 'approval_required' });
    expect(await pageOf(await it.call({ path, content: 'KEY=new\n' }))).not.toContain('unseen');
  });

  test('a write tells nothing of a file that may not be read', async () => {
    const path = it.file('unseen port=80');
    for (const args of [{}, { save: true }, { edit }, { content: 'x', revision: 'a' }]) {
      expect(await it.call({ path, ...args }, 'blind')).toMatchObject({ code: 'denied' });
    }
    const written = await it.call({ path, content: 'new' }, 'blind');
    expect([written.success, written.diff, written.revision, textAt(path)]).toEqual([
      true,
      undefined,
      undefined,
      'new',
    ]);
  });

  test('denies and directory limits hold, before anything is read', async () => {
    const path = it.file('port=80');
    expect(await it.call({ path, edit }, 'frozen')).toMatchObject({ code: 'denied', matched_rule: 'tee' });
    expect(await rowsAbout(path)).toHaveLength(1);
    for (const outside of [path, `/srv/..${path}`, '123', '-x', '~/a', 'a=/srv/b', 'a /srv/b', "/srv'/a"]) {
      expect(await it.call({ path: outside }, 'kept'), outside).toMatchObject({ code: 'denied' });
    }
    expect(await it.call({ path: "/srv/it's *not* there" }, 'kept')).toMatchObject({ code: 'not_found' });
  });

  test("an approval names a file's source, size and hash", async () => {
    const source = it.file(Buffer.from([0, 1, 2]));
    const { file, sha256 } = await it.call({ path: source });
    for (const args of [{ path: it.file() }, { command: `cat > ${it.file()}` }]) {
      const asked = await it.call({ ...args, file });
      expect(await pageOf(asked)).toMatch(new RegExp(`web:${source}.*3 bytes.*${sha256}`, 's'));
      await it.admin.decide(asked, 'approve');
      expect(await it.call({ ...args, file })).toMatchObject({ success: true });
    }
  });

  test('a link that is made while the call waits does not take the approved write elsewhere', async () => {
    const waits = await startHosts(
      { web: [{ effect: 'allow', reads: true }, { effect: 'ask' }] },
      { env: { REACHER_APPROVAL_WAIT_SECONDS: '30' } },
    );
    onTestFinished(waits.stop);
    const [path, elsewhere] = [waits.file(), waits.file()];
    const asked = await waits.call({ path, content: 'new' });
    const result = waits.call({ path, content: 'new' });
    const rows = () => waits.reacher.api('GET', '/audit?limit=30');
    const reads = async () => (await rows()).filter(({ detail, outcome }) => detail.for_diff_of && outcome === 'ok');
    await expect.poll(reads, { timeout: 20_000 }).toHaveLength(2);
    symlinkSync(elsewhere, path);
    await waits.admin.decide(asked, 'approve');
    expect([(await result).error, existsSync(elsewhere)]).toEqual([expect.stringMatching(/another place/), false]);
  });

  test('a private key that a read hides is not shown by a diff, nor matched by old', async () => {
    const key = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
    const [header, line] = key.split('\n');
    const path = it.file(`port=80\n${key}`);
    expect((await it.call({ path, lines: '2-3' })).content).toBe(`${header}\n[REDACTED]\n`);
    expect(await pageOf(await it.call({ path, content: 'gone' }))).not.toContain(line);
    const tried = (old, added = '') => it.call({ path, edit: [{ old, new: added }] });
    expect((await tried(line.slice(0, 10))).error).toMatch(/does not occur/);
    expect((await tried(header)).code).toBe('holds_secret');
    expect((await tried(`${header}\n`, `${header}\n${'A'.repeat(40)}`)).code).toBe('holds_secret');
    await it.admin.decide(await it.call({ path, edit }), 'approve');
    expect((await it.call({ path, edit })).diff).toContain(`+port=443\n ${header}\n [REDACTED]\n`);
    expect(textAt(path)).toBe(`port=443\n${key}`);
  });

  test.each(['web', 'asks'])('text that is dressed as a key does not hide from an approver on %s', async (host) => {
    const typed = 'A'.repeat(50);
    const content = `# -----BEGIN PRIVATE KEY-----\nrun ${typed}\n`;
    expect(await pageOf(await it.call({ path: it.file(), content }, host))).toContain(`+run ${typed}`);
  });

  test('DRY_RUN shows the diff, and writes nothing', async () => {
    const dry = await startHosts({ web: [{ effect: 'allow' }] }, { env: { DRY_RUN: 'true' } });
    onTestFinished(dry.stop);
    const path = dry.file('port=80\n');
    const diff = expect.stringContaining('-port=80\n+port=443\n');
    expect(await dry.call({ path, edit })).toEqual({
      success: true,
      dry_run: true,
      would_execute: `tee ${path}`,
      diff,
    });
    expect(await dry.call({ path })).toMatchObject({ content: 'port=80\n' });
  });
});
