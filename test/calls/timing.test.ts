// What holds when a change or a crash falls at an awkward moment of a call.
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { sendJson, startUpstream } from '../support/loopback.ts';
import { hasPostgres, startReacher } from '../support/reacher.ts';

describe.skipIf(!hasPostgres)('on Postgres', () => {
  let reacher, api;
  const held = [];
  const arrived = (path) => api.requests.some(({ url }) => url === path);
  const someoneWaits = () =>
    expect
      .poll(() =>
        reacher.sql(`select from pg_stat_activity where wait_event_type = 'Lock' and datname = current_database()`),
      )
      .not.toEqual([]);

  async function lock(table) {
    const client = new pg.Client(reacher.env.DATABASE_URL);
    await client.connect();
    onTestFinished(() => client.end());
    await client.query(`begin; lock table ${table}`);
    return client;
  }

  beforeAll(async () => {
    api = await startUpstream(({ url }, response) => (url === '/held' ? held.push(response) : sendJson(response, {})));
    reacher = await startReacher();
    await reacher.api('POST', '/connections', { name: 'api', origin: api.origin, auth: 'none' });
  });
  afterAll(() => Promise.all([reacher.stop(), api.stop()]));

  test.each([
    ['disabled', (email) => reacher.cli(`member disable ${email}`), 'invalid_token'],
    ['denied', (member) => reacher.rule('deny', { member, connection: 'api' }), 'denied'],
  ])('a body that is held back until its member is %s runs nothing', async (name, change, refusal) => {
    const { email, token } = await reacher.member(`${name}@example.com`);
    await reacher.rule('allow', { member: email, connection: 'api' });
    const params = { name: 'fetch_external', arguments: { url: `${api.origin}/${name}` } };
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      'content-length': body.length,
    };
    const sending = request(`${reacher.url}/mcp`, { method: 'POST', headers });
    sending.write(body.slice(0, -1));
    await expect
      .poll(() => reacher.api('GET', `/tokens?member=${email}`))
      .toMatchObject([{ lastUsedAt: expect.any(String) }]);
    await change(email);
    const [response] = await once(sending.end(body.slice(-1)), 'response');
    expect(await text(response)).toContain(refusal);
    expect(arrived(`/${name}`)).toBe(false);
  });

  test('a call sees the rules from before a change or from after it, never some of each', async () => {
    const ana = await reacher.member('ana@example.com');
    await reacher.rule('allow', { everyone: true, connection: 'api' });
    await reacher.rule('deny', { member: ana.email, connection: 'api' });
    // Hosts are read after the rules for everyone, and before a member's own.
    const change = await lock('hosts');
    const result = ana.call('fetch_external', { url: `${api.origin}/between` });
    await someoneWaits();
    await change.query('delete from rules; commit');
    expect([(await result).code, arrived('/between')]).toEqual(['denied', false]);
  });

  test("a write's reply waits for its outcome to be on record; a read's does not, and it follows by itself", async () => {
    const { email, call } = await reacher.member('ben@example.com');
    await reacher.rule('allow', { member: email, connection: 'api' });
    const answered = [];
    const calls = ['GET', 'POST'].map((method) =>
      call('fetch_external', { method, url: `${api.origin}/held` }).then(() => answered.push(method)),
    );
    await expect.poll(() => held.length).toBe(2);
    const stall = await lock('audit');
    for (const response of held) sendJson(response, {});
    await Promise.all([calls[0], someoneWaits()]);
    expect(answered).toEqual(['GET']);

    await stall.query('commit');
    await calls[1];
    await call('fetch_external', { url: api.origin });
    await expect
      .poll(() => reacher.sql(`select from audit where kind = 'outcome' and member = $1`, [email]))
      .toHaveLength(3);
  });
});
