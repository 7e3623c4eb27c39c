import { once } from 'node:events';
import { request } from 'node:http';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { sendJson, startUpstream } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';

let reacher, upstream, token;
const held = [];
const rpc = async (...args) => (await reacher.rpc(token, ...args)).json();

beforeAll(async () => {
  upstream = await startUpstream(({ url }, response) =>
    url === '/hold' ? held.push(response) : sendJson(response, { url }),
  );
  reacher = await startReacher({
    env: {
      PROXY_ALLOWED_DOMAINS: upstream.origin,
      PUBLIC_URL: 'https://reacher.example',
      REACHER_ALLOWED_ORIGINS: 'http://localhost:6274/, Chat.Example',
    },
  });
  ({ token } = await reacher.member(OWNER));
});
afterAll(() => Promise.all([reacher.stop(), upstream.stop()]));

test.each(['2025-03-26', '2025-06-18', '2025-11-25'])(
  'revision %s is spoken, without a session',
  async (protocolVersion) => {
    const response = await reacher.rpc(token, 'initialize', {
      protocolVersion,
      capabilities: {},
      clientInfo: { name: 't', version: '1' },
    });
    expect(response.headers.has('mcp-session-id')).toBe(false);
    expect((await response.json()).result).toMatchObject({ protocolVersion, serverInfo: { name: 'reacher' } });
    expect(
      (await rpc('tools/list', {}, { headers: { 'mcp-protocol-version': protocolVersion } })).result.tools,
    ).not.toEqual([]);
  },
);

test('server/discover is answered as the first request, with or without its envelope', async () => {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const headers = (method) => ({ 'mcp-protocol-version': '2026-07-28', 'mcp-method': method });
  for (const reply of [
    await rpc('server/discover', { _meta }, { headers: headers('server/discover') }),
    await rpc('server/discover'),
  ]) {
    expect(reply.result.supportedVersions).toContain('2026-07-28');
  }
  expect((await rpc('tools/list', { _meta }, { headers: headers('tools/list') })).result.cacheScope).toBe('private');
});

test.each([undefined, '2025-11-25', '2026-07-28', '2031-01-01'])(
  'under the version header %s, a request is served as its body reads',
  async (version) => {
    const init = { headers: version ? { 'mcp-protocol-version': version } : {} };
    const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' };
    const call = { name: 'fetch_external', arguments: { url: upstream.origin } };
    const hello = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 't', version: '1' } };
    expect((await rpc('initialize', hello, init)).result.protocolVersion).toBe('2025-11-25');
    expect((await rpc('tools/list', { _meta }, init)).result.resultType).toBe('complete');
    expect(Object.keys((await rpc('tools/list', {}, init)).result)).toEqual(['tools']);
    expect((await rpc('tools/call', { ...call, _meta }, init)).result).toMatchObject({
      isError: false,
      resultType: 'complete',
    });
    expect(Object.keys((await rpc('tools/call', call, init)).result)).toEqual(['content', 'isError']);
    const body = JSON.stringify({ jsonrpc: '2.0', method: 'notifications/initialized' });
    expect((await reacher.rpc(token, '', {}, { ...init, body })).status).toBe(202);
  },
);

test('null stands for a member that is left out', async () => {
  expect((await rpc('tools/list', null)).result.tools).not.toEqual([]);
  expect((await rpc('tools/list', { cursor: null, _meta: null })).result.tools).not.toEqual([]);
  expect((await rpc('tools/call', { name: 'tailscale_status', arguments: null })).result.content).toHaveLength(1);
});

test('/mcp/ is /mcp, and a client at another path is told where to go', async () => {
  const post = (path, authorization) =>
    fetch(reacher.url + path, {
      method: 'POST',
      headers: { authorization, 'content-type': 'application/json' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' }),
    });
  expect((await (await post('/mcp/', `Bearer ${token}`)).json()).result).toEqual({});
  const [, path] = /example([^"]+)/.exec((await post('/mcp/', '')).headers.get('www-authenticate'));
  expect((await (await fetch(reacher.url + path)).json()).resource).toBe('https://reacher.example/mcp/');
  for (const wrong of ['/', '/sse', '/mcp/sse']) {
    expect((await (await post(wrong, '')).json()).error.message).toBe('The MCP URL is https://reacher.example/mcp');
  }
});

test.each(['http://localhost:6274', 'https://chat.example'])('a page at %s may read every answer', async (origin) => {
  const asked = { origin, 'access-control-request-headers': 'authorization,mcp-method' };
  const preflight = await fetch(`${reacher.url}/mcp`, { method: 'OPTIONS', headers: asked });
  expect(preflight.headers.get('access-control-allow-headers')).toBe('authorization,mcp-method');
  const init = { headers: { origin } };
  const replies = [
    preflight,
    await reacher.rpc('wrong', 'ping', {}, init),
    await reacher.rpc(token, 'tools/list', {}, init),
    await reacher.rpc(token, 'tools/call', { name: 'tailscale_status' }, init),
  ];
  expect(replies.map(({ status, headers }) => [status, headers.get('access-control-allow-origin')])).toEqual(
    [204, 401, 200, 200].map((status) => [status, origin]),
  );
  expect(replies[1].headers.get('access-control-expose-headers')).toContain('www-authenticate');
});

test('plain curl gets JSON', async () => {
  const params = { name: 'fetch_external', arguments: { url: `${upstream.origin}/a` } };
  const response = await reacher.rpc(token, 'tools/call', params, { headers: { accept: '*/*' } });
  expect(response.headers.get('content-type')).toMatch(/^application\/json/);
  expect((await response.json()).result).toEqual({
    isError: false,
    content: [{ type: 'text', text: expect.stringContaining('"/a"') }],
  });
});

test('two calls overlap, and a ping is answered meanwhile', async () => {
  const calls = [1, 2].map(() => reacher.call(token, 'fetch_external', { url: `${upstream.origin}/hold` }));
  await expect.poll(() => held.length).toBe(2);
  expect((await rpc('ping')).result).toEqual({});
  for (const response of held.splice(0)) sendJson(response, {});
  expect(await Promise.all(calls)).toMatchObject([{ success: true }, { success: true }]);
});

test('a client that leaves ends its request to the upstream', async () => {
  const leave = new AbortController();
  const params = { name: 'fetch_external', arguments: { url: `${upstream.origin}/hold` } };
  const call = reacher.rpc(token, 'tools/call', params, { signal: leave.signal }).catch(() => {});
  await expect.poll(() => held.length).toBe(1);
  const closed = once(held.pop(), 'close');
  leave.abort();
  await Promise.all([call, closed]);
  await expect.poll(async () => (await reacher.api('GET', '/audit'))[0].detail.code).toBe('cancelled');
});

test.each([
  ['https://claude.ai', 200],
  ['https://reacher.example', 200],
  ['https://evil.example', 403],
  ['http://localhost:6275', 403],
  ['null', 403],
])('Origin %s gets %i', async (origin, status) => {
  expect((await reacher.rpc(token, 'ping', {}, { headers: { origin } })).status).toBe(status);
});

test.each([
  ['reacher.example', 401],
  ['localhost:1234', 401],
  ['rebound.example', 403],
])('Host %s gets %i', async (host, status) => {
  const [response] = await once(request(`${reacher.url}/mcp`, { method: 'POST', headers: { host } }).end(), 'response');
  expect(response.resume().statusCode).toBe(status);
});

test('a body over 4 MiB is refused before it has been sent', async () => {
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    'content-length': 4 * 2 ** 20 + 1,
  };
  const sending = request(`${reacher.url}/mcp`, { method: 'POST', headers }).on('error', () => {});
  sending.write('{');
  expect((await once(sending, 'response'))[0].statusCode).toBe(413);
  sending.destroy();
});

test('a chunked body over 4 MiB is refused too', async () => {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const sending = request(`${reacher.url}/mcp`, { method: 'POST', headers }).on('error', () => {});
  sending.write(Buffer.alloc(4 * 2 ** 20 + 1, ' '));
  expect((await once(sending, 'response'))[0].statusCode).toBe(413);
  sending.destroy();
});

/** Starts calls that the upstream holds, and resolves to a function that lets them end. */
async function holding(count, more = {}) {
  held.length = 0;
  const calls = Array.from({ length: count }, () =>
    reacher.call(token, 'fetch_external', { url: `${upstream.origin}/hold`, ...more }),
  );
  await expect.poll(() => held.length, { timeout: 30_000 }).toBe(count);
  return () => {
    for (const response of held.splice(0)) response.end();
    return Promise.all(calls);
  };
}

test('a member’s large requests are refused past 12 MiB under way, and small ones are not', async () => {
  const padded = { body: `{"jsonrpc":"2.0","id":1,"method":"ping"}${' '.repeat(2 ** 20)}` };
  const release = await holding(3, { method: 'POST', body: 'x '.repeat(2_000_000) });
  const refused = await reacher.rpc(token, 'ping', {}, padded);
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '1']);
  expect(await rpc('ping')).toMatchObject({ result: {} });
  expect(await release()).toMatchObject(Array(3).fill({ success: true }));
  expect(await rpc('ping', {}, padded)).toMatchObject({ result: {} });
});

test('a request of over 500,000 values is refused, and commas in a text are not values', async () => {
  const ping = (pad) => reacher.rpc(token, 'ping', { _meta: { pad } });
  const [dense, text] = [await ping(Array(500_001).fill(0)), await ping(','.repeat(600_000))];
  expect([dense.status, text.status]).toEqual([413, 200]);
});

test('a member’s 257th call under way is busy, and is not sent', async () => {
  const call = () => reacher.call(token, 'fetch_external', { url: `${upstream.origin}/one-more` });
  const release = await holding(256);
  expect(await call()).toMatchObject({ success: false, code: 'busy' });
  await release();
  expect(await call()).toMatchObject({ success: true });
});

test('bad requests get errors that name the cause', async () => {
  // MCP has no null id: one that cannot be read is left out.
  expect(await rpc('ping', {}, { body: '{' })).toEqual({
    jsonrpc: '2.0',
    error: { code: -32700, message: 'The body is not valid JSON' },
  });
  expect((await reacher.rpc(token, 'ping', {}, { headers: { 'content-type': 'text/plain' } })).status).toBe(415);
  expect((await reacher.rpc(token, '', {}, { method: 'GET', body: undefined })).status).toBe(405);
});
