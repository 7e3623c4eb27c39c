import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startUpstream } from '../support/loopback.ts';
import { hasPostgres, OWNER, startReacher } from '../support/reacher.ts';

let reacher, api, owner;
const newestRow = async () => (await reacher.api('GET', '/audit?limit=1'))[0];

beforeAll(async () => {
  api = await startUpstream();
  reacher = await startReacher({ env: { PROXY_ALLOWED_DOMAINS: api.origin, REACHER_RATE_LIMIT: '40' } });
  owner = await reacher.member(OWNER);
});
afterAll(() => Promise.all([reacher.stop(), api.stop()]));

describe.skipIf(!hasPostgres)('when the audit log cannot be written', () => {
  async function refusingRows(condition, action) {
    await newestRow();
    await reacher.sql(`alter table audit add constraint broken check (${condition}) not valid`);
    return action().finally(() => reacher.sql('alter table audit drop constraint broken'));
  }

  test('the upstream is never called, and service resumes by itself', async () => {
    const call = () => owner.call('fetch_external', { url: `${api.origin}/unrecorded` });
    expect(await refusingRows('false', call)).toMatchObject({ success: false, code: 'unavailable' });
    expect(api.requests).toEqual([]);
    expect(await call()).toMatchObject({ success: true });
  });

  test('a change is not made', async () => {
    await expect(refusingRows('false', () => reacher.api('POST', '/groups', { name: 'unrecorded' }))).rejects.toThrow();
    expect(await reacher.api('GET', '/groups')).toEqual([]);
  });

  test('only for the outcome, the caller gets the result and the call reads unknown', async () => {
    await refusingRows(`kind <> 'outcome'`, async () => {
      expect(await owner.call('fetch_external', { url: api.origin })).toMatchObject({ success: true });
      expect(await newestRow()).toMatchObject({ action: 'fetch_external', outcome: 'unknown' });
    });
  });
});

test.skipIf(!hasPostgres)('a crash shows only a call id, which the log and the audit row share', async () => {
  const other = await startUpstream();
  await reacher.api('POST', '/connections', { name: 'corrupt', origin: other.origin });
  await reacher.api('PUT', '/credentials/corrupt', { shared: true, secret: 'some-secret' });
  await reacher.sql(`update credentials set sealed = sealed || '\\x00'::bytea`);
  const result = await owner.call('fetch_external', { url: other.origin });
  const { callId, outcome } = await newestRow();
  expect([result.error, outcome]).toEqual([`Internal error in call ${callId}`, 'crashed']);
  expect(reacher.output()).toContain(callId);
  await other.stop();
});

test.each([
  ['fetch_external', { url: 'https://not-listed.invalid/' }, 'refused', /Domain not allowed/],
  ['fetch_external', {}, 'invalid', /url: required/],
  ['fetch_external', { url: 'file:///etc/passwd' }, 'invalid', /Only http and https/],
  ['fetch_external', { url: 'https://a.invalid', headers: { Host: 'b' } }, 'invalid', /sets this header itself/],
  ['fetch_external', { url: 'https://a.invalid', verb: 'GET' }, 'invalid', /Unknown parameter "verb"/],
  [
    'fetch_external',
    { url: 'https://a.invalid', body: JSON.parse(`${'['.repeat(99)}${']'.repeat(99)}`) },
    'invalid',
    /nest/,
  ],
])('%s with %j is audited as %s', async (name, args, outcome, error) => {
  const { content, isError } = await reacher.callRaw(owner.token, name, args);
  expect([isError, JSON.parse(content[0].text)]).toMatchObject([
    true,
    { success: false, error: expect.stringMatching(error) },
  ]);
  expect(await newestRow()).toMatchObject({ kind: 'call', member: OWNER, client: 'token: personal', outcome });
});

test('an unknown tool is a protocol error that names the tools, and is audited', async () => {
  const { error } = await (await reacher.rpc(owner.token, 'tools/call', { name: 'no\0such\ud800tool' })).json();
  expect(error).toMatchObject({ code: -32602, message: expect.stringMatching(/Unknown tool.*fetch_external/) });
  expect(await newestRow()).toMatchObject({ kind: 'call', member: OWNER, outcome: 'invalid' });
});

test('arguments are taken as models write them', async () => {
  const args = {
    URL: ` ${api.origin}/x `,
    method: 'post ',
    headers: '{"X-Count": 3}',
    pick: '["ok"]',
    max_chars: '5000',
    body: null,
  };
  expect(await owner.call('fetch_external', args)).toMatchObject({ success: true, body: { ok: true } });
  expect(api.requests.at(-1)).toMatchObject({ method: 'POST', url: '/x', headers: { 'x-count': '3' } });
});

test('what looks like a secret in the input stays out of the audit row', async () => {
  const body = { user: { Password: 'hunter2-a' }, note: 'api_key=hunter2-b&x=1' };
  await owner.call('fetch_external', {
    url: `${api.origin}/?access_token=hunter2-c`,
    method: 'POST',
    headers: { Cookie: 'hunter2-d' },
    body,
  });
  const row = await newestRow();
  expect(row.detail.input.body.note).toBe('api_key=[REDACTED]&x=1');
  expect(JSON.stringify(row)).not.toContain('hunter2');
});

test("one member's rate limit counts each entry of a batch, and leaves others alone", async () => {
  const busy = await reacher.member('busy@example.com');
  const params = { name: 'fetch_external', arguments: { url: `${api.origin}/batch` } };
  const body = JSON.stringify(
    Array.from({ length: 45 }, (_, id) => ({ jsonrpc: '2.0', id, method: 'tools/call', params })),
  );
  const replies = await (await reacher.rpc(busy.token, '', {}, { body })).json();
  expect(replies.filter(({ result }) => JSON.parse(result.content[0].text).code === 'rate_limited')).toHaveLength(5);
  expect(api.requests.filter(({ url }) => url === '/batch')).toHaveLength(40);
  expect(await owner.call('fetch_external', { url: api.origin })).toMatchObject({ success: true });
});

test("Reacher's own listener is never reached, even when an admin names it", async () => {
  const origin = reacher.url.replace('127.0.0.1', 'localhost');
  await reacher.api('POST', '/connections', { name: 'self', origin, auth: 'none', private: true });
  await reacher.rule('allow', { everyone: true, connection: 'self' });
  expect(await owner.call('fetch_external', { url: `${origin}/health` })).toMatchObject({ code: 'address_refused' });
});
