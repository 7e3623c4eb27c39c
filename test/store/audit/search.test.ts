import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasPostgres, startReacher } from '../../support/reacher.ts';
import { DAY, writerBeside } from './log.ts';

const [ANA, BO] = ['ana@example.com', 'bo@example.com'];
const FLEET = Array.from({ length: 200 }, (_, n) => `a-rather-long-name-in-the-fleet-${n}`);
let reacher, writer, boToken;

const search = (filter, token) => reacher.api('GET', `/audit?${new URLSearchParams(filter)}`, undefined, token);
const labels = async (filter, token) => (await search(filter, token)).flatMap(({ detail }) => detail.label ?? []);

async function call(label, time, member, target, outcome, { command = 'uptime', ...more } = {}) {
  const common = { at: new Date(time), action: 'ssh_exec', callId: randomUUID(), member };
  const row = { ...common, kind: 'call', target, verdict: 'allow', detail: { label, input: { command } }, ...more };
  await writer.append(outcome === 'refused' ? { ...row, verdict: 'deny', outcome } : row);
  if (outcome && outcome !== 'refused') await writer.append({ ...common, kind: 'outcome', outcome, durationMs: 7 });
}

describe.skipIf(!hasPostgres)('searching the audit log', () => {
  beforeAll(async () => {
    reacher = await startReacher();
    writer = await writerBeside(reacher);
    await reacher.member(BO, { role: 'admin' });
    boToken = (await reacher.api('POST', '/tokens', { member: BO, admin: true })).token;
    await call('a', '2024-03-13T12:00Z', ANA, 'prod-db', 'ok', { command: 'echo Größe 重启服务' });
    await call('b', '2024-03-13T22:30Z', ANA, 'web-1, Prod2', 'failed', { command: 'systemctl restart nginx' });
    await call('c', '2024-03-14T02:00Z', BO, 'web-10, db-1', 'refused', { tags: 'tag:prod' });
    await call('d', '2024-03-14T03:00Z', 'gone@example.com', FLEET.join(', '), undefined, { command: 'ping prod' });
    await call('e', '2024-03-15T00:00Z', BO, '=cmd|calc', 'failed', { action: 'browser', rule: 'a;+b\n"@c"' });
  });
  afterAll(() => Promise.all([writer.close(), reacher.stop()]));

  test.each([
    [{ member: ' Ana@Example.com ' }, 'ba'],
    [{ member: 'gone@example.com' }, 'd'],
    [{ action: 'BROWSER', verdict: '', since: ' ', before: '' }, 'e'],
    [{ target: 'PROD' }, 'cba'],
    [{ target: 'tag:prod' }, 'c'],
    [{ target: 'web-1' }, 'b'],
    [{ target: FLEET.at(-1) }, 'd'],
    [{ verdict: 'Deny' }, 'c'],
    [{ outcome: 'failed' }, 'eb'],
    [{ outcome: 'failed', member: ANA }, 'b'],
    [{ outcome: 'failed', target: 'prod' }, 'b'],
    [{ outcome: 'refused' }, 'c'],
    [{ outcome: 'ok', kind: 'call' }, 'a'],
    [{ outcome: 'unknown' }, 'd'],
    [{ kind: 'admin' }, ''],
    [{ text: 'NGINX  restart' }, 'b'],
    [{ text: 'prod' }, 'dcba'],
    [{ text: 'GRÖßE 重启' }, 'a'],
    [{ text: `uptime' or 1=1 --` }, ''],
    [{ since: '14 March 2024', until: '2024-03-14' }, 'dc'],
    [{ during: '2024-03-14', timeZone: 'Europe/Helsinki' }, 'dcb'],
    [{ target: 'prod', since: '2024-03-13 6pm', until: 'Mar 14, 2024 08:00' }, 'cb'],
  ])('%j finds %s', async (filter, expected) => {
    expect((await labels(filter)).join('')).toBe(expected);
  });

  test.each([
    [{ since: '03/04/2024' }, /day or the month first/],
    [{ since: 'today', until: '2020-01-01' }, /not before/],
    [{ during: 'today', since: '2h' }, /not both/],
    [{ timeZone: 'Mars/Olympus' }, /time zone/],
    [{ text: '%' }, /letter or a digit/],
    [{ before: '99999' }, /no audit row/],
  ])('%j is refused with its cause', (filter, message) => expect(search(filter)).rejects.toThrow(message));

  test('a call is one row with its outcome, and is found by its id', async () => {
    const [row] = await search({ text: 'nginx' });
    expect(row).toMatchObject({ outcome: 'failed', durationMs: 7, member: ANA });
    expect(await reacher.api('GET', `/audit/rows/${row.id}`)).toEqual({ ...row, hasTranscript: false });
    expect(await search({ text: row.callId.toUpperCase() })).toEqual([row]);
  });

  test('pages neither repeat nor skip a row, across ties', async () => {
    const now = Date.now();
    const ages = [900, 341, 340, 90, 90, 90, 20, 5, 4, 3, 1, 0];
    for (const [n, age] of ages.entries()) await call(n, now - age * DAY, ANA, 'paged', 'crashed');
    const noise = { at: new Date(now), kind: 'signin', action: 'noise', outcome: 'ok' };
    await Promise.all(Array.from({ length: 600 }, () => writer.append(noise)));
    for (const filter of [
      { target: 'paged' },
      { outcome: 'crashed' },
      { member: ANA, since: '901d', outcome: 'crashed' },
    ]) {
      const seen = [];
      let page = [];
      do {
        page = await search({ ...filter, limit: 2, before: page.at(-1)?.id ?? '' });
        seen.push(...page.map(({ detail }) => detail.label));
      } while (page.length > 0);
      expect(seen).toEqual([...ages.keys()].reverse());
    }
  });

  test('a word that was common long ago is found in order, wherever its days fall', async () => {
    const now = Date.now();
    const ages = [2_000, 1_365, 1_364, 400, ...Array(30).fill(50), 30, 22, 21, 20, 6, 5, 4];
    const rows = ages.map((age, label) => ({ at: new Date(now - age * DAY), detail: { label } }));
    await Promise.all(rows.map((row) => writer.append({ ...row, kind: 'admin', action: 'x', target: 'retired' })));
    const seen = [];
    let page = [];
    do {
      page = await search({ target: 'retired', limit: 1, before: page.at(-1)?.id ?? '' });
      seen.push(...page.map(({ detail }) => detail.label));
    } while (page.length > 0);
    expect(seen).toEqual([...ages.keys()].reverse());
    expect(await labels({ target: 'retired', since: '60d', until: '45d', limit: 1 })).toEqual([33]);
  });

  test('calls are counted once each, by outcome', async () => {
    const member = 'counted@example.com';
    const now = Date.now();
    for (const outcome of ['ok', 'ok', 'refused', 'failed', undefined]) await call('', now, member, 'x', outcome);
    await call('', now - 2 * DAY, member, 'x', 'ok');
    const days = await reacher.api('GET', `/audit/counts?member=${member}&buckets=5`);
    expect(days).toHaveLength(5);
    expect(days.filter(({ total }) => total > 0)).toMatchObject([
      { total: 1 },
      {
        total: 5,
        start: new Date(now - (now % DAY)).toISOString(),
        outcomes: { ok: 2, refused: 1, failed: 1, unknown: 1 },
      },
    ]);
    const hours = await reacher.api('GET', `/audit/counts?member=${member}&per=hour&buckets=24&timeZone=Asia/Kolkata`);
    expect(hours.filter(({ total }) => total > 0)).toMatchObject([
      { total: 5, start: expect.stringContaining(':30:00') },
    ]);
  });

  test('an export has every page, and is itself on record', async () => {
    const { stdout, code } = await reacher.cli('audit export --action noise');
    const ids = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line).id);
    expect([code, ids.length, new Set(ids).size]).toEqual([0, 600, 600]);
    expect(await search({ action: 'audit.export' })).toMatchObject([{ detail: { action: 'noise', format: 'jsonl' } }]);
  });

  test('in CSV a formula stays text', async () => {
    const headers = { authorization: `Bearer ${boToken}` };
    const response = await fetch(`${reacher.url}/api/v1/audit/export?format=CSV&action=browser`, { headers });
    const [header, row] = (await response.text()).split('\r\n');
    expect(header).toBe('id,at,kind,action,callId,member,client,target,tags,verdict,rule,outcome,durationMs,detail');
    expect(row).toContain(`,"'=cmd|calc",,"allow","a;'+b\n'""@c""","failed",7,`);
  });
});
