import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { hasPostgres, STORES, startReacher } from '../../support/reacher.ts';
import { useService } from './service.ts';
import { joinPages, pullRequest, readAll } from './support.ts';

const pulls = Array.from({ length: 30 }, (_, i) => pullRequest(i + 1));
const pick = ['number', 'title', 'state', 'user.login', 'labels[].name'];
const numbers = Array.from({ length: 500 }, (_, i) => i);

describe.each(STORES)('on the %s store', (store) => {
  const service = useService({ store });

  test('30 pull requests show what can be picked, and are picked from without a second request', async () => {
    expect(JSON.stringify(pulls).length).toBeGreaterThan(600_000);
    const url = service.serve(pulls);
    const text = await service.text(url);
    const first = JSON.parse(text);
    expect(text.length).toBeLessThanOrEqual(24_000);
    expect(first).toMatchObject({ status: 200, truncated: true, body: [pulls[0]], remaining: '29 of 30 items' });
    expect(first.outline).toEqual(expect.arrayContaining(pick));

    const picked = await service.text(url, { pick, cursor: first.cursor });
    expect(picked.length).toBeLessThan(5_000);
    expect(JSON.parse(picked).body.map((item) => item['user.login'])).toEqual(pulls.map(({ user }) => user.login));
    const pages = await readAll((cursor) => service.fetch(url, { cursor: cursor ?? first.cursor, max_chars: 120_000 }));
    expect(pages.flatMap(({ body }) => body)).toEqual(pulls.slice(1));
    expect(service.api.requests).toHaveLength(1);
  });
});

describe('a kept result', () => {
  const service = useService();
  const { serve, fetch } = service;
  async function truncated(body = numbers, type = undefined) {
    const url = serve(body, type);
    return { url, cursor: (await fetch(url, { max_chars: 500 })).cursor };
  }

  test('is read on under the same pick, and a write is not repeated', async () => {
    const url = serve(pulls);
    const before = service.api.requests.length;
    const pages = await readAll((cursor) =>
      fetch(url, { method: 'POST', pick: ['number', 'title'], max_chars: 600, cursor }),
    );
    expect(pages.length).toBeGreaterThan(2);
    expect(joinPages(pages).body).toEqual(pulls.map(({ number, title }) => ({ number, title })));
    expect(service.api.requests).toHaveLength(before + 1);
  });

  test('of bytes or of Markdown joins to the whole', async () => {
    const bytes = randomBytes(5_000);
    const read = async (url, args) =>
      joinPages(await readAll((cursor) => fetch(url, { ...args, max_chars: 2_000, cursor }))).body;
    expect(await read(serve(bytes, 'application/zip'), { format: 'base64' })).toBe(bytes.toString('base64'));
    expect(await read(serve('<p>word</p>'.repeat(900), 'text/html'), { format: 'markdown' })).toBe(
      Array(900).fill('word').join('\n\n'),
    );
  });

  test('is read on by its cursor alone, which says so when that loses a pick', async () => {
    const { url, cursor } = await truncated();
    expect(await fetch(undefined, { cursor })).toEqual(await fetch(url, { cursor }));
    const picked = await fetch(serve(pulls), { pick: ['title'], max_chars: 600 });
    const again = await fetch(undefined, { cursor: picked.cursor });
    expect(again).toMatchObject({ body: [pulls[0]], note: expect.stringContaining('from the top') });
    const next = await fetch(undefined, { cursor: again.cursor });
    expect([next.body, next.note]).toEqual([[pulls[1]], undefined]);
  });

  test('is not converted to Markdown later', async () => {
    const { url, cursor } = await truncated('<p>word</p>'.repeat(900), 'text/html');
    expect(await fetch(url, { cursor, format: 'markdown' })).toMatchObject({
      success: false,
      hint: 'Repeat the call without cursor.',
    });
  });

  test('opens for no other member, and a cursor from elsewhere is named', async () => {
    const { url, cursor } = await truncated();
    const other = await service.reacher.member('other@example.com');
    expect(await other.call('fetch_external', { url, cursor })).toMatchObject({ code: 'cursor_expired' });
    expect(await fetch(url, { cursor: 'Y3Vyc29yOjI=' })).toMatchObject({ code: 'invalid_input' });
    expect(await fetch(url, { cursor: ` ${cursor}\n` })).toMatchObject({ success: true, continues: 'body' });
  });

  test('large replies at once are each answered in full', async () => {
    const urls = [1, 2, 3, 4].map((n) => serve([pullRequest(n), ...pulls]));
    const results = await Promise.all(urls.map((url) => fetch(url, { pick: ['[0].number'] })));
    expect(results.map(({ body }) => body['[0].number'])).toEqual([1, 2, 3, 4]);
  });

  describe.skipIf(!hasPostgres)('in Postgres', () => {
    const sql = (text) => service.reacher.sql(text);

    test('is read on by another replica', async () => {
      const { url, cursor } = await truncated();
      const replica = await startReacher({ env: service.reacher.env });
      const page = await replica.call(service.owner.token, 'fetch_external', { url, cursor }).finally(replica.stop);
      expect(page).toEqual(await fetch(url, { cursor }));
      expect(page.body.at(-1)).toBe(499);
    });

    test('is sealed for its member: moving the row gives nothing away', async () => {
      const { url, cursor } = await truncated();
      const thief = await service.reacher.member('thief@example.com');
      await sql(`update kept_results set member_id = (select id from members where email = '${thief.email}')`);
      expect(await thief.call('fetch_external', { url, cursor })).toMatchObject({ success: false, code: 'internal' });
    });

    test('lasts an hour', async () => {
      const { url, cursor } = await truncated();
      await sql(`update kept_results set expires_at = expires_at - interval '50 minutes'`);
      expect(await fetch(url, { cursor })).toMatchObject({ success: true });
      await sql(`update kept_results set expires_at = expires_at - interval '10 minutes'`);
      expect(await fetch(url, { cursor })).toMatchObject({ code: 'cursor_expired' });
    });

    test.each([
      ['count', 199, 0],
      ['size', 1, 512 * 1024 * 1024],
    ])("gives way to the member's newer ones, by %s", async (_, rows, bytes) => {
      await sql('delete from kept_results');
      const oldest = await truncated();
      await sql(`insert into kept_results (id, member_id, sealed, chunk_bytes, expires_at)
        select 'filler-' || n, member_id, '', ${bytes}, now() + interval '1 hour'
        from kept_results, generate_series(1, ${rows}) n`);
      expect(await fetch(oldest.url, oldest)).toMatchObject({ success: true });
      const newest = await truncated();
      expect(await fetch(oldest.url, oldest)).toMatchObject({ code: 'cursor_expired' });
      expect(await fetch(newest.url, newest)).toMatchObject({ success: true });
    });

    test('that cannot be kept still gives its first page, and says so', async () => {
      await sql('alter table kept_results add constraint broken check (false) not valid');
      const page = await fetch(serve(numbers), { max_chars: 900 }).finally(() =>
        sql('alter table kept_results drop constraint broken'),
      );
      expect(page).toMatchObject({
        status: 200,
        truncated: true,
        remaining: expect.stringContaining('could not keep'),
      });
      expect([page.cursor, page.body[0]]).toEqual([undefined, 0]);
    });
  });
});
