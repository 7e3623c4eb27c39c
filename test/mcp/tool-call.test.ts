import { afterAll, beforeAll, expect, test } from 'vitest';
import { sendJson, startUpstream } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';

const VERSION = 'io.modelcontextprotocol/protocolVersion';
const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
const ENVELOPE = { [VERSION]: '2026-07-28', [CAPABILITIES]: {} };
const MODERN = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': 'fetch_external' };

let reacher, upstream, token;

beforeAll(async () => {
  upstream = await startUpstream((_, response) => {
    response.sendDate = false;
    sendJson(response, { a: 1 });
  });
  reacher = await startReacher({ env: { PROXY_ALLOWED_DOMAINS: upstream.origin, REACHER_APPROVAL_WAIT_SECONDS: '0' } });
  ({ token } = await reacher.member(OWNER));
  await reacher.rule('ask', { everyone: true, connection: new URL(upstream.origin).host, path: '/asks' });
});
afterAll(() => Promise.all([reacher.stop(), upstream.stop()]));

async function reply(params, headers) {
  const response = await reacher.rpc(token, 'tools/call', params, { headers });
  const type = response.headers.get('content-type').split(';')[0];
  const text = await response.text();
  const messages = type === 'text/event-stream' ? text.match(/(?<=^data: ).+/gm) : [text];
  return { status: response.status, type, messages: messages.map((it) => JSON.parse(it)) };
}

/** A parameter that we do not know sends a call through the SDK, which ignores it. */
async function bothWays(params, headers) {
  const ours = await reply(params, headers);
  expect(ours).toEqual(await reply({ ...params, unknown: 1 }, headers));
  return ours;
}

test.each([
  ['no revision', {}, {}, 200],
  ['2025-06-18', { _meta: { other: 1 } }, { 'mcp-protocol-version': '2025-06-18' }, 200],
  ['an unknown revision', {}, { 'mcp-protocol-version': '2020-01-01' }, 200],
  ['an unknown tool', { name: 'other' }, {}, 200],
  ['no arguments', { arguments: undefined }, {}, 200],
  ['arguments that are a list', { arguments: [] }, {}, 200],
  ['2026-07-28', { _meta: ENVELOPE }, MODERN, 200],
  ['2026-07-28 without its envelope', {}, MODERN, 200],
  ['2026-07-28 without its headers', { _meta: ENVELOPE }, {}, 200],
  ['a 2025 header on a 2026 body', { _meta: ENVELOPE }, { 'mcp-protocol-version': '2025-11-25' }, 200],
  ['a 2025 revision in the envelope', { _meta: { [VERSION]: '2025-11-25' } }, MODERN, 200],
  ['an envelope without capabilities', { _meta: { [VERSION]: '2026-07-28' } }, MODERN, 200],
  ['an encoded name', { _meta: ENVELOPE }, { ...MODERN, 'mcp-name': `=?base64?${btoa('fetch_external')}?=` }, 200],
  ['another tool in the header of a 2025 body', {}, { ...MODERN, 'mcp-name': 'browser' }, 400],
  ['another method in the header of a 2025 body', {}, { 'mcp-method': 'ping' }, 400],
  ['another tool in the header', { _meta: ENVELOPE }, { ...MODERN, 'mcp-name': 'browser' }, 400],
  ['another method in the header', { _meta: ENVELOPE }, { ...MODERN, 'mcp-method': 'ping' }, 400],
  ['another revision in the envelope', { _meta: { ...ENVELOPE, [VERSION]: '2027-01-01' } }, MODERN, 400],
  ['a broken envelope', { _meta: { ...ENVELOPE, [CAPABILITIES]: 1 } }, MODERN, 400],
])('a call with %s is answered as the SDK answers it', async (_, params, headers, status) => {
  const call = { name: 'fetch_external', arguments: { url: upstream.origin }, ...params };
  expect(await bothWays(call, headers)).toMatchObject({ status });
});

test.each([
  ['2025', {}, {}],
  ['2026', ENVELOPE, MODERN],
])('progress of %s is streamed as the SDK streams it', async (_, envelope, headers) => {
  const call = { name: 'fetch_external', arguments: { url: `${upstream.origin}/asks` } };
  await reply(call, {});
  const { type, messages } = await bothWays(
    { ...call, _meta: { ...envelope, progressToken: 7 } },
    { ...headers, accept: 'application/json, text/event-stream' },
  );
  expect(type).toBe('text/event-stream');
  expect(messages).toMatchObject([{ params: { progressToken: 7, progress: 1 } }, { id: 1, result: { isError: true } }]);
});

test('a client that accepts only JSON gets no progress', async () => {
  const call = { name: 'fetch_external', arguments: { url: `${upstream.origin}/asks` }, _meta: { progressToken: 7 } };
  await reply(call, {});
  expect(await reply(call, { accept: 'application/json' })).toMatchObject({ type: 'application/json' });
});
