import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { rememberCallers } from '../../server/auth/remembered-callers.ts';
import { verifyChains } from '../../server/store/audit/verify.ts';
import { createAuditWriter } from '../../server/store/audit/writer.ts';
import { openStore } from '../store/audit/log.ts';
import { startUpstream } from '../support/loopback.ts';
import { registerClient } from '../support/oauth.ts';
import { hasPostgres, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

describe.skipIf(!hasPostgres)('a call that is judged on a remembered access', () => {
  let api, first, second;
  let members = 0;
  const fetching = (path = '/') => ({ name: 'fetch_external', arguments: { url: api.origin + path } });

  beforeAll(async () => {
    api = await startUpstream();
    first = await startReacher({ env: { REACHER_RATE_LIMIT: '20', REACHER_APPROVAL_WAIT_SECONDS: '30' } });
    second = await startReacher({ env: { ...first.env, PUBLIC_URL: first.url } });
    await first.api('POST', '/connections', { name: 'api', origin: api.origin });
    await first.api('PUT', '/credentials/api', { shared: true, secret: 'first-secret-4f9a1c7e' });
    await first.rule('allow', { everyone: true, connection: 'api' });
    await first.rule('deny', { everyone: true, connection: 'api', path: '/closed' });
  });
  afterAll(() => Promise.all([first.stop(), second.stop(), api.stop()]));

  /** A new member whom both replicas have just let in. */
  async function remembered({ oauth } = {}) {
    const member = await first.member(`member${++members}@example.com`);
    if (oauth) {
      const visitor = createVisitor(first.url);
      await visitor.join(member.link);
      member.token = (await (await registerClient(first.url)).connect(visitor)).access_token;
    }
    for (const replica of [first, second]) await replica.call(member.token, 'fetch_external', { url: api.origin });
    api.requests.length = 0;
    return member;
  }

  /** What each replica answers next: a result's code, or else the HTTP status. */
  async function answers({ token }, params = fetching(), method = 'tools/call') {
    const codes = [];
    for (const replica of [first, second]) {
      const response = await replica.rpc(token, method, params);
      const { result } = await response.json();
      codes.push(result?.content ? (JSON.parse(result.content[0].text).code ?? 'ok') : response.status);
    }
    return codes;
  }

  const change = (table, how) => (member) =>
    first.sql(`${how.replace('TABLE', table)} where member_id = (select id from members where email = $1)`, [
      member.email,
    ]);
  const [DELETE, EXPIRE] = ['delete from TABLE', 'update TABLE set expires_at = now()'];

  test('runs without a read of its token, unless it is refused or of another kind', async () => {
    const member = await remembered();
    // Reading a token records its use.
    async function readsToken(params, method) {
      await first.sql('update tokens set last_used_at = null');
      await answers(member, params, method);
      return (await first.sql('select from tokens where last_used_at is not null')).length > 0;
    }
    expect(await readsToken(fetching())).toBe(false);
    expect(api.requests).toHaveLength(2);
    expect(await readsToken(fetching('/closed'))).toBe(true);
    expect(await readsToken({ name: 'tailscale_status' })).toBe(true);
  });

  test.each([
    ['a revoked token', {}, change('tokens', DELETE), 401],
    ['an expired token', {}, change('tokens', EXPIRE), 401],
    ['a revoked grant', { oauth: true }, change('oauth', DELETE), 401],
    ['an expired grant', { oauth: true }, change('oauth', EXPIRE), 401],
    ['a disabled member', {}, ({ email }) => first.api('PATCH', `/members/${email}`, { disabled: true }), 401],
    ['a new deny', {}, ({ email }) => first.rule('deny', { member: email, connection: 'api' }), 'denied'],
    ['a pause', {}, () => first.api('POST', '/pause', {}), 'paused'],
  ])('%s stops the very next one, on both replicas', async (_, kind, makeChange, expected) => {
    const member = await remembered(kind);
    await makeChange(member);
    const codes = await answers(member);
    if (expected === 'paused') await first.api('POST', '/resume', {});
    expect(codes).toEqual([expected, expected]);
    expect(api.requests).toEqual([]);
    const allowed = `select from audit where kind = 'call' and verdict = 'allow' and member = $1`;
    expect(await first.sql(allowed, [member.email])).toHaveLength(2);
  });

  test.each([
    ['a refusal', () => [fetching('/closed')]],
    ['bad arguments', () => [{ name: 'fetch_external', arguments: {} }]],
    ['a cursor', () => [{ name: 'fetch_external', arguments: { cursor: 'c' } }]],
    ['a file', () => [{ name: 'fetch_external', arguments: { url: api.origin, method: 'PUT', file: 'f' } }]],
    ['another tool', () => [{ name: 'tailscale_status' }]],
    ['an unknown tool', () => [{ name: 'nothing' }]],
    ['the list of tools', () => [{}, 'tools/list']],
  ])('a revoked token is told nothing of %s', async (_, request) => {
    const member = await remembered();
    await change('tokens', DELETE)(member);
    expect(await answers(member, ...request())).toEqual([401, 401]);
  });

  test.each([
    ['token', {}, 'tokens'],
    ['grant', { oauth: true }, 'oauth'],
  ])('a %s that is revoked while its call waits for approval runs nothing', async (_, kind, table) => {
    const member = await remembered(kind);
    await first.rule('ask', { member: member.email, connection: 'api' });
    const { approval_url } = await first.call(member.token, 'fetch_external', { url: `${api.origin}/` });
    // The reply's head comes with the notice that the call is waiting.
    const params = { ...fetching(), _meta: { progressToken: 1 } };
    const waiting = await first.rpc(member.token, 'tools/call', params, { headers: { accept: 'text/event-stream' } });
    await change(table, DELETE)(member);
    const approve = `update approvals set status = 'approved', decided_by = $1 where id = $2`;
    await first.sql(approve, [member.email, approval_url.split('/').at(-1)]);
    expect(await waiting.text()).toContain('unauthenticated');
    expect(api.requests).toEqual([]);
  });

  test('while its row cannot be written, runs nothing, and only a valid token is told why', async () => {
    const [valid, revoked] = [await remembered(), await remembered()];
    await change('tokens', DELETE)(revoked);
    await first.sql('alter table audit rename column words to hidden');
    onTestFinished(() => first.sql('alter table audit rename column hidden to words'));
    expect([await answers(valid), await answers(revoked)]).toEqual([Array(2).fill('unavailable'), [401, 401]]);
    expect(api.requests).toEqual([]);
  });

  test('is judged again after a change, sends the new credential, and counts once', async () => {
    const member = await remembered();
    await first.api('PUT', '/credentials/api', { member: member.email, secret: 'second-secret-2b8d6035' });
    expect(await answers(member)).toEqual(['ok', 'ok']);
    expect(api.requests.map(({ headers }) => headers.authorization)).toEqual(
      Array(2).fill('Bearer second-secret-2b8d6035'),
    );
    const taken = `select taken::int from limits join members on key = members.id::text where email = $1`;
    expect(await first.sql(taken, [member.email])).toEqual([{ taken: 4 }]);
    expect(await first.api('POST', '/audit/verify', {})).toMatchObject({ ok: true });
  });
});

test.skipIf(!hasPostgres)('a row whose premise fails costs neither its batch nor the chain', async () => {
  const store = await openStore();
  try {
    const key = randomBytes(32);
    const writer = createAuditWriter(store.db, key);
    const revision = Number((await store.db.execute('select value from revision')).rows[0].value);
    const row = (action) => ({ kind: 'call', action });
    const batch = [
      writer.append(row('a')),
      writer.appendIf(row('stale'), { revision: revision - 1 }),
      writer.append(row('b')),
    ];
    expect(await Promise.all(batch)).toEqual([undefined, false, undefined]);
    expect(await writer.appendIf(row('revoked'), { revision, token: 'gone' })).toBe(false);
    expect(await writer.appendIf(row('c'), { revision })).toBe(true);
    const { rows } = await store.db.execute(`select action from audit where kind = 'call' order by id`);
    expect(rows.map(({ action }) => action)).toEqual(['a', 'b', 'c']);
    expect(await verifyChains(store.db, key)).toMatchObject({ ok: true });
  } finally {
    await store.close();
  }
});

test.each([
  ['nothing', {}, {}, true],
  ['their token', { expiresAt: 1 }, {}, false],
  ['a timed rule of theirs', {}, { endsAt: 1 }, false],
])('whether a caller is remembered once %s has ended', (_, fields, access, expected) => {
  const callers = rememberCallers();
  callers.keep('token', { ...fields, access: { revision: 1, ...access } });
  expect(callers.recall('token') !== undefined).toBe(expected);
});
