import { once } from 'node:events';
import { createServer } from 'node:net';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { built } from '../../support/launch.ts';
import { certificate, freePort, sendJson, startUpstream } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { openConnection } from './support.ts';

const SECRET = 'the-planted-secret';
const MB = 1024 * 1024;
const JSON_TEXT = Buffer.from(`{"seen":"${SECRET}"}`);

let reacher, api, owner, handle;
/** Makes one call while the upstream answers as `handler` does; `sent` counts its requests. */
async function callWith(handler, { path = '/', ...more } = {}) {
  const before = api.requests.length;
  handle = (response) => handler(response, api.requests.length - before);
  const result = await owner.call('fetch_external', { url: api.origin + path, ...more });
  return { ...result, sent: api.requests.length - before };
}
const answering = (status, headers, body) => (response) => response.writeHead(status, headers).end(body);
const packed = (coding, body, status = 200) =>
  answering(status, { 'content-type': 'application/json', 'content-encoding': coding }, body);

beforeAll(async () => {
  api = await startUpstream((_, response) => handle(response));
  reacher = await startReacher();
  owner = await reacher.member(OWNER);
  await openConnection(reacher, 'api', { origin: api.origin }, SECRET);
});
afterAll(() => Promise.all([reacher.stop(), api.stop()]));

describe('bodies', () => {
  test.each([
    ['gzip', gzipSync(JSON_TEXT)],
    ['X-GZIP', gzipSync(JSON_TEXT)],
    ['deflate', deflateSync(JSON_TEXT)],
    ['deflate', deflateRawSync(JSON_TEXT)],
    ['br', brotliCompressSync(JSON_TEXT)],
    ['gzip, identity, br', brotliCompressSync(gzipSync(JSON_TEXT))],
  ])('labelled %s (%#) is read, and scrubbed', async (coding, body) => {
    expect(await callWith(packed(coding, body))).toMatchObject({ status: 200, body: { seen: '[REDACTED]' } });
  });

  test('the headers that describe packed bytes are shown only beside a body that was not unpacked', async () => {
    const body = gzipSync(JSON_TEXT);
    const headers = { 'content-encoding': 'gzip', 'content-length': body.length, 'content-md5': 'x', etag: '"1"' };
    const shown = async (method) =>
      Object.keys((await callWith(answering(200, headers, body), { method })).headers).filter((it) => it in headers);
    expect([await shown('GET'), await shown('HEAD')]).toEqual([['etag'], Object.keys(headers)]);
  });

  test('a body that is labelled identity has the limit of a file', async () => {
    const huge = (response) =>
      response.writeHead(200, { 'content-encoding': 'identity', 'content-length': 201 * MB }).write('x');
    expect((await callWith(huge)).error).toBe('The reply is larger than 200 MB');
  });

  test.each([
    ['GET', 201],
    ['GET', 204],
    ['GET', 304],
    ['HEAD', 200],
  ])('an empty reply to %s, %i, labelled gzip keeps its status', async (method, status) => {
    const result = await callWith(packed('gzip', '', status), { method });
    expect([result.status, result.headers['content-type']]).toEqual([status, 'application/json']);
  });

  test.each([
    ['zstd', Buffer.concat([Buffer.from('28b52ffd', 'hex'), gzipSync(JSON_TEXT)]), 'reads only gzip, deflate, br'],
    ['gzip', gzipSync(JSON_TEXT).subarray(0, -6), 'unexpected end'],
    ['gzip', JSON_TEXT, 'incorrect header check'],
    ['gzip, gzip, gzip, gzip', gzipSync(JSON_TEXT), 'more than 3'],
  ])('bytes that cannot be unpacked as %s are withheld, but not the status', async (coding, body, cause) => {
    const result = await callWith(packed(coding, body, 202), { headers: { 'accept-encoding': coding } });
    expect([result.code, result.status, result.body]).toEqual(['bad_reply', 202, undefined]);
    expect(result.error).toContain(cause);
    expect(api.requests.at(-1).headers['accept-encoding']).toBe('gzip, deflate, br');
  });

  test('binary bytes stay exact, except for a secret among them', async () => {
    const all = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const around = (text) => Buffer.concat([all, Buffer.from(text), all]);
    const result = await callWith(answering(200, { 'content-type': 'application/octet-stream' }, around(SECRET)));
    expect(result).toMatchObject({ encoding: 'base64', body: around('[REDACTED]').toString('base64') });
  });

  test.each([
    ['inflates', () => packed('gzip', Buffer.concat(Array(100).fill(gzipSync(Buffer.alloc(MB)))))],
    ['is declared', () => (response) => response.writeHead(200, { 'content-length': 201 * MB }).write('x')],
    [
      'streams coded',
      () => (response) => response.writeHead(200, { 'content-encoding': 'br' }).write(Buffer.alloc(26 * MB)),
    ],
  ])('a reply that %s past its limit is refused', async (_, handler) => {
    expect(await callWith(handler())).toMatchObject({ code: 'too_large', status: 200, sent: 1 });
  });

  test('HEAD tells the size of what is too large to get', async () => {
    const result = await callWith(answering(200, { 'content-length': 99 * MB }), { method: 'HEAD' });
    expect(result).toMatchObject({ success: true, headers: { 'content-length': String(99 * MB) } });
  });
});

test.each([
  ['/projects/a%2Fb/../%2e%2E//x;y', '/projects/a%2Fb/../%2e%2E//x;y'],
  ["/q?a[]=1&b='2'+3&c=%zz&&d={e}|f", "/q?a[]=1&b='2'+3&c=%zz&&d={e}|f"],
  ['/é f?q=日#fragment', '/%C3%A9%20f?q=%E6%97%A5'],
])('%s reaches the upstream as %s', async (path, url) => {
  await callWith(answering(200), { path });
  expect(api.requests.at(-1).url).toBe(url);
});

test('a body is sent on DELETE, whatever the caller says about the wire', async () => {
  const headers = { 'content-length': '1', connection: 'authorization', 'keep-alive': '5' };
  expect(await callWith(answering(200), { method: 'DELETE', body: 'é!', headers })).toMatchObject({ success: true });
  expect(api.requests.at(-1).body.toString()).toBe('é!');
});

describe('retries', () => {
  const drop = (response) => response.destroy();
  const busy = (after, status = 429) => answering(status, { 'retry-after': after });
  const until = (attempt, failure) => (response, n) => (n < attempt ? failure(response) : sendJson(response, {}));

  test.each([
    ['two dropped connections', until(3, drop), { status: 200, sent: 3 }],
    ['endless drops', drop, { code: 'connection_lost', sent: 3 }],
    ['a short Retry-After', until(2, busy('0')), { status: 200, sent: 2 }],
    ['a Retry-After date', until(2, busy(new Date(0).toUTCString(), 503)), { status: 200, sent: 2 }],
    ['endless Retry-Afters', busy('0'), { status: 429, sent: 3 }],
    ['a long Retry-After', busy('60'), { status: 429, sent: 1 }],
    ['a senseless Retry-After', busy('soon GMT'), { status: 429, sent: 1 }],
    ['a plain 500', answering(500), { status: 500, sent: 1 }],
  ])('a read meets %s', async (_, handler, expected) => {
    expect(await callWith(handler)).toMatchObject(expected);
  });

  test.each([{ method: 'POST' }, { method: 'PUT' }, { headers: { 'X-HTTP-Method': 'DELETE' } }])(
    '%j is sent once',
    async (write) => {
      expect(await callWith(busy('0'), write)).toMatchObject({ status: 429, sent: 1 });
      expect(await callWith(drop, write)).toMatchObject({
        error: expect.stringContaining('outcome is unknown'),
        sent: 1,
      });
    },
  );

  test.each([
    ['cannot be decoded', packed('zstd', Buffer.from('28b52ffd', 'hex'), 201)],
    ['is too large', (response) => response.writeHead(201, { 'content-length': 201 * MB }).write('x')],
  ])('a write whose reply %s is not told to try again', async (_, handler) => {
    const hint = expect.stringContaining('do not repeat');
    expect(await callWith(handler, { method: 'POST' })).toMatchObject({ success: false, status: 201, hint });
  });

  test('a write whose reply breaks off keeps its status', async () => {
    const cut = (response) => response.writeHead(201, { 'content-length': 9 }).write('x', () => response.socket.end());
    expect(await callWith(cut, { method: 'POST' })).toMatchObject({ code: 'connection_lost', status: 201, sent: 1 });
  });
});

test('20 KB of headers are read, and more than 256 KB are named as too many', async () => {
  const withHeader = (length) => callWith(answering(200, { 'set-cookie': 'a'.repeat(length) }, 'fine'));
  expect(await withHeader(20_000)).toMatchObject({ success: true, body: 'fine' });
  expect(await withHeader(300_000)).toMatchObject({ code: 'too_large', error: expect.stringContaining('of headers') });
});

describe('a range', () => {
  const FILE = `a ${SECRET} b`;
  function ranged(response) {
    const { range, 'x-ms-range': asked = range } = api.requests.at(-1).headers;
    const [from, to] = asked.match(/\d+/g).map(Number);
    const part = FILE.slice(from, to + 1);
    response.writeHead(206, { 'content-range': `bytes ${from}-${from + part.length - 1}/${FILE.length}` }).end(part);
  }

  test.each([
    { range: 'bytes=0-9' },
    { range: 'bytes=10-99' },
    { range: 'bytes=5-9' },
    { range: '5-9' },
    { 'x-ms-range': 'bytes=5-9' },
  ])('%j, which cuts through a secret, is withheld', async (headers) => {
    const { code, body } = await callWith(ranged, { headers });
    expect([code, body]).toEqual(['bad_reply', undefined]);
  });

  test.each([
    ['0-1', 'a ', undefined],
    ['2-99', '[REDACTED] b', 1],
  ])('%s is returned', async (bytes, text, count) => {
    const { body, redacted } = await callWith(ranged, { headers: { range: `bytes=${bytes}` } });
    expect([body, redacted]).toEqual([text, count]);
  });

  test('of items is returned as it is', async () => {
    const page = answering(206, { 'content-range': '1-1/3' }, 'b');
    expect(await callWith(page, { headers: { range: '1-1' } })).toMatchObject({ body: 'b', sent: 1 });
  });
});

test("a JSON body is labelled with the connection's own JSON type", async () => {
  const headers = { 'content-type': 'application/vnd.api+json' };
  await openConnection(reacher, 'typed', { origin: `${api.origin}/typed`, auth: 'none', headers });
  await callWith(answering(200), { path: '/typed', method: 'POST', body: { a: 1 } });
  expect(api.requests.at(-1).headers).toMatchObject(headers);
});

test('a stream that stays open is returned once it falls quiet, marked incomplete', async () => {
  const { READ_PATIENCE } = await built('reach/http/exchange/open-replies');
  const { quietMs } = READ_PATIENCE;
  READ_PATIENCE.quietMs = 1;
  onTestFinished(() => void Object.assign(READ_PATIENCE, { quietMs }));
  // One write, so that the head does not start the wait before the body has come.
  const events = ({ socket }) =>
    socket.write(`HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: ${SECRET}\n\n`);
  expect(await callWith(events)).toMatchObject({
    success: true,
    body: 'data: [REDACTED]\n\n',
    incomplete: expect.stringContaining('quiet'),
    sent: 1,
  });
});

test.each([
  ['GET', 401, {}, /shared credential was refused.*\/credentials\/api$/],
  ['GET', 403, { 'x-ratelimit-remaining': '0' }, /^A rate limit/],
  ['GET', 304, {}, /^Nothing has changed/],
  ['GET', 502, {}, /Try again shortly.$/],
  ['POST', 502, {}, /whether the write took effect/],
  ['POST', 301, { location: '/new' }, /nothing was done/],
])('the hint for a %s that is answered %i fits it', async (method, status, headers, hint) => {
  expect(await callWith(answering(status, headers), { method })).toMatchObject({
    success: false,
    hint: expect.stringMatching(hint),
    sent: 1,
  });
});

describe('failures have names', () => {
  async function post(name, origin) {
    await openConnection(reacher, name, { origin, auth: 'none' });
    return owner.call('fetch_external', { url: origin, method: 'POST' });
  }

  test('a refused connection, to which nothing was sent', async () => {
    const { code, error } = await post('closed', `http://127.0.0.1:${await freePort()}`);
    expect([code, error.includes('unknown')]).toEqual(['connection_refused', false]);
  });

  test('a bad certificate', async () => {
    const untrusted = await startUpstream(undefined, certificate());
    expect(await post('untrusted', untrusted.origin)).toMatchObject({
      code: 'tls_failed',
      error: expect.stringMatching(/self.signed/),
      hint: expect.stringContaining('REACHER_CA_FILE'),
    });
    expect(untrusted.requests).toEqual([]);
    await untrusted.stop();
  });

  test('a port that does not speak TLS', async () => {
    expect(await post('plain', api.origin.replace('http:', 'https:'))).toMatchObject({
      error: expect.stringMatching(/^TLS with 127.0.0.1 failed: [a-z ]+$/),
      hint: expect.stringContaining('use http://'),
    });
  });

  test('a server that does not speak HTTP', async () => {
    const server = createServer((socket) => socket.once('data', () => socket.end('SSH-2.0-x\r\n')));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    expect(await post('other', `http://127.0.0.1:${server.address().port}`)).toMatchObject({ code: 'bad_reply' });
    server.close();
  });
});
