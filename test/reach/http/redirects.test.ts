import { afterAll, beforeAll, expect, test } from 'vitest';
import { reachesPrivate } from '../../../server/core/connection.ts';
import { parseBase } from '../../../server/core/formats/url.ts';
import { createHttpClient } from '../../../server/reach/http/client.ts';
import { asDownload } from '../../../server/reach/http/downloads.ts';
import { newConnection } from '../../../server/team/apis/connection-input.ts';
import { sendJson, startUpstream } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { openConnection } from './support.ts';

let reacher, owner, api, open, signed, closed, location;

function redirecting({ url }, response) {
  const status = /\/(30\d)(\?|$)/.exec(url)?.[1];
  return status ? response.writeHead(Number(status), { location: location(url) }).end('moved') : sendJson(response, {});
}
function follow(path, to, more = {}) {
  location = typeof to === 'string' ? () => to : to;
  return owner.call('fetch_external', { url: api.origin + path, ...more });
}

beforeAll(async () => {
  [api, open, signed, closed] = await Promise.all(
    [redirecting, undefined, undefined, undefined].map((it) => startUpstream(it)),
  );
  reacher = await startReacher();
  owner = await reacher.member(OWNER);
  await openConnection(
    reacher,
    'api',
    { origin: api.origin, auth: 'header:PRIVATE-TOKEN', headers: { 'x-tenant': 'a' } },
    'secret-of-api',
  );
  await openConnection(reacher, 'query', { origin: `${api.origin}/query`, auth: 'query:key' }, 'secret/in+query');
  await openConnection(reacher, 'open', { origin: open.origin, auth: 'none' });
  await openConnection(reacher, 'signed', { origin: signed.origin }, 'secret-of-signed');
});
afterAll(() => Promise.all([reacher, api, open, signed, closed].map((it) => it.stop())));

test.each([
  [302, 'POST', 'GET', ''],
  [302, 'PUT', 'PUT', 'text'],
  [303, 'PUT', 'GET', ''],
  [307, 'POST', 'POST', 'text'],
  [308, 'POST', 'POST', 'text'],
])('after a %i on the same origin, %s goes on as a signed %s', async (status, method, next, body) => {
  expect(await follow(`/a/${status}`, '../b?c', { method, body: 'text' })).toMatchObject({
    status: 200,
    url: `${api.origin}/b?c`,
  });
  expect(api.requests.at(-1)).toMatchObject({
    method: next,
    body: Buffer.from(body),
    headers: { 'private-token': 'secret-of-api' },
  });
});

test("another port gets neither the credential nor the connection's or the caller's private headers", async () => {
  const headers = { cookie: 'a=b', authorization: 'mine', accept: 'a/b' };
  expect(await follow('/302', `${open.origin}/a/../b?c='d'`, { headers })).toMatchObject({ status: 200 });
  const { url, headers: seen } = open.requests.at(-1);
  expect(url).toBe("/a/../b?c='d'");
  expect(Object.keys(seen).sort()).toEqual(['accept', 'accept-encoding', 'connection', 'host', 'user-agent']);
});

test('a credential in the query does not travel on in a Location', async () => {
  await follow('/query/302', (url) => `${open.origin}/?from=${encodeURIComponent(url)}&${url.split('?')[1]}`);
  expect(open.requests.at(-1).url).toMatch(/^\/\?from=.*REDACTED.*&key=\[REDACTED\]$/);
  await follow('/query/302', (url) => url.replace('302', 'next'));
  expect(api.requests.at(-1).url).toBe('/query/next?key=secret%2Fin%2Bquery');
});

test("an upstream can have a read signed for another connection's origin, but never a write", async () => {
  await follow('/307', signed.origin);
  await follow('/307', signed.origin, { method: 'DELETE' });
  expect(signed.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer secret-of-signed', undefined]);
});

test('nor a write for another connection on the same origin', async () => {
  await follow('/307', '/query/x');
  await follow('/307', '/query/x', { method: 'DELETE' });
  expect([api.requests.at(-3).url, api.requests.at(-1).url]).toEqual(['/query/x?key=secret%2Fin%2Bquery', '/query/x']);
});

test('a wildcard connection signs only for the host that the caller named', async () => {
  const hops = [];
  const deliver = async ({ url, signer }) => {
    hops.push([url.hostname, Boolean(signer)]);
    const headers = hops.length === 1 ? { location: '//b.example.test/' } : {};
    return { status: hops.length === 1 ? 302 : 200, headers, body: Buffer.alloc(0) };
  };
  const client = createHttpClient({ deliver, findSigner: () => ({}), publicUrl: '' });
  const access = { connections: [newConnection('any', undefined, { origin: parseBase('*.example.test') })] };
  const call = { access, permit() {}, conceal() {}, scrub: (text) => text };
  await client.send({ method: 'GET', url: 'https://a.example.test', headers: {} }, call, 'fetch');
  expect(hops).toEqual([
    ['a.example.test', true],
    ['b.example.test', false],
  ]);
});

test('an origin or scheme outside the rules is refused and never contacted, and the status is kept', async () => {
  for (const to of [closed.origin, api.origin.replace('http:', 'https:')]) {
    expect(await follow('/303', to, { method: 'POST' })).toMatchObject({
      error: 'Domain not allowed',
      status: 303,
      url: `${to}/`,
    });
  }
  expect(closed.requests).toEqual([]);
});

test('a denied path is not reached through a redirect', async () => {
  await reacher.rule('deny', { everyone: true, connection: 'api', path: '/admin/**' });
  expect(await follow('/302', '/admin/keys')).toMatchObject({ blocked: true, status: 302 });
  expect(api.requests.at(-1).url).toBe('/302');
});

test.each([
  '',
  'http://',
  'http://[',
  'mailto:a@example.test',
  'file:///etc/passwd',
  'http://user:pw@127.0.0.1:9/',
  '//',
])('with the Location %j the reply comes back as it is', async (to) => {
  expect(await follow('/302', to)).toMatchObject({ success: false, status: 302, body: 'moved' });
});

test('a Location in raw UTF-8 keeps its bytes', async () => {
  await follow('/302', Buffer.from('/é').toString('latin1'), { method: 'HEAD' });
  expect(api.requests.at(-1).url).toBe('/%C3%A9');
});

test('a loop is named', async () => {
  const before = api.requests.length;
  expect(await follow('/302', '/302')).toMatchObject({ code: 'too_many_redirects', status: 302 });
  expect(api.requests.length - before).toBe(11);
});

test("a method override is judged, in a connection's default headers and in a body too", async () => {
  const headers = { 'X-HTTP-Method-Override': 'DELETE' };
  await openConnection(reacher, 'overriding', { origin: `${open.origin}/o`, auth: 'none', headers });
  for (const connection of ['overriding', 'open'])
    await reacher.rule('deny', { everyone: true, connection, methods: ['DELETE'] });
  const before = open.requests.length;
  const form = {
    method: 'POST',
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: '_method=DELETE',
  };
  expect(await owner.call('fetch_external', { url: `${open.origin}/o` })).toMatchObject({ blocked: true });
  expect(await owner.call('fetch_external', { url: open.origin, ...form })).toMatchObject({ blocked: true });
  expect(await owner.call('fetch_external', { url: open.origin, headers: { 'X-Original-URL': '/o' } })).toMatchObject({
    code: 'invalid_input',
  });
  expect(open.requests).toHaveLength(before);
});

test("a credential in a next page's link stays with its own connection", async ({ onTestFinished }) => {
  const paged = await startUpstream(({ url }, response) => {
    const next = url.includes('/1') ? url.replace('/1', '/2') : url.replace('/keyed/', '/keyless/');
    sendJson(response, [1], 200, { link: `<${next}>; rel="next"` });
  });
  onTestFinished(paged.stop);
  await openConnection(reacher, 'keyed', { origin: `${paged.origin}/keyed`, auth: 'query:key' }, 'secret-of-keyed');
  await openConnection(reacher, 'keyless', { origin: `${paged.origin}/keyless`, auth: 'none' });
  await owner.call('fetch_external', { url: `${paged.origin}/keyed/1`, pages: 2 });
  expect(paged.requests.map(({ url }) => url)).toEqual([
    '/keyed/1?key=secret-of-keyed',
    '/keyed/2?key=secret-of-keyed',
    '/keyless/2?key=[REDACTED]',
  ]);
});

test.each([
  ['https://codeload.github.com/a/b/tar.gz/main', true],
  ['https://release-assets.githubusercontent.com/a?sig=1', true],
  ['https://productionresultssa12.blob.core.windows.net/a', true],
  ['https://someone.blob.core.windows.net/a', false],
  ['http://codeload.github.com/a', false],
  ['https://codeload.github.com.example.test/a', false],
])("%s is one of GitHub's download hosts: %s", (url, expected) => {
  const connection = newConnection('github', undefined, { origin: parseBase('api.github.com') });
  const from = { connection, action: { service: 'github', writes: false } };
  const hop = asDownload(from, { method: 'GET', url, headers: {} }, { connections: [connection], rules: [] });
  expect(hop && [hop.signer, reachesPrivate(hop.connection)]).toEqual(expected ? [undefined, false] : undefined);
});
