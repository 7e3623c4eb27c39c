import { hash, randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTeam } from '../../calls/approvals/team.ts';
import { sendJson, startUpstream } from '../../support/loopback.ts';
import { openConnection } from './support.ts';

const SECRET = 'the-stored-secret';
const bytes = randomBytes(600_000);
const sha256 = hash('sha256', bytes);
const held = [];
const replies = {
  // More than sockets buffer, so it is written only once Reacher has room to read it.
  '/held': (response) => response.write(Buffer.alloc(25_000_000), () => held.push(response)),
  '/large': (response) => response.end(Buffer.concat(Array(15).fill(bytes))),
  '/a%20b.bin': (response) => response.end(bytes),
  '/closing': (response) => response.writeHead(200, { connection: 'close', 'content-length': bytes.length }).end(bytes),
  '/unframed': ({ socket }) => socket.end(Buffer.concat([Buffer.from('HTTP/1.1 200 OK\r\n\r\n'), bytes])),
  '/moved': (response) => response.writeHead(307, { location: '/a%20b.bin' }).end(),
  '/named': (response) =>
    response
      .writeHead(200, { 'content-disposition': `attachment; filename*=UTF-8''..%2F%C3%A9.json` })
      .end('{ "a": 1.0 }'),
  '/cut': (response) =>
    response.writeHead(200, { 'content-length': bytes.length + 1 }).write(bytes, () => response.destroy()),
  '/digest': (response) =>
    response.writeHead(200, { 'repr-digest': `sha-256=:${hash('sha256', bytes, 'base64')}:` }).end(bytes),
  '/damaged': (response) => response.writeHead(200, { 'x-checksum-sha256': sha256 }).end(bytes.subarray(1)),
  '/damaged-small': (response) => response.writeHead(200, { 'x-checksum-sha256': sha256 }).end('a'),
  '/huge': (response) => response.writeHead(200, { 'content-length': 201 * 2 ** 20 }).write('a'),
  '/long.log': (response) => response.end(`${`${'the line '.repeat(111)}\n`.repeat(26_300)}the end\n`),
  '/env': (response) => response.end(`${'#'.repeat(600_000)}\nKEY=${SECRET}\n`),
  '/form': (response) => response.end(`${'a=1&'.repeat(100_000)}%5Fmethod=DELETE`),
  '/missing': (response) => sendJson(response, { message: 'no such file' }, 404),
};

let team, store;
const call = (path, args) => team.admin.call('fetch_external', { url: store.origin + path, ...args });
const save = (path) => call(path, { save: true });
const lastSent = () => store.requests.at(-1);

beforeAll(async () => {
  team = await startTeam();
  store = await startUpstream(({ url }, response) => (replies[url.split('?')[0]] ?? ((it) => it.end()))(response));
  await openConnection(team.reacher, 'store', { origin: store.origin, private: true, auth: 'none' });
});
afterAll(() => Promise.all([team.stop(), store.stop()]));

test.each(['/a%20b.bin', '/moved', '/closing', '/unframed', '/digest'])(
  '%s is saved, and sent on whole',
  async (path) => {
    const saved = await save(path);
    expect(saved).toMatchObject({ success: true, name: decodeURI(path.slice(1)), size: bytes.length, sha256 });
    expect(saved).not.toHaveProperty('body');
    expect(await call('/put', { method: 'PUT', file: saved.file })).toMatchObject({ success: true });
    expect([hash('sha256', lastSent().body), lastSent().headers['content-length']]).toEqual([sha256, '600000']);
  },
);

test("a member's third large reply waits for one of the first two, and another member's does not", async () => {
  const other = await team.reacher.member('other@example.com');
  const first = [];
  for (const count of [1, 2]) {
    first.push(call('/held', { method: 'POST' }));
    await expect.poll(() => held.length).toBe(count);
  }
  const order = [];
  const third = call('/large').then(({ size }) => order.push(['third', size]));
  await expect.poll(() => lastSent().url).toBe('/large');
  order.push((await other.call('fetch_external', { url: `${store.origin}/large` })).size);
  for (const response of held) response.destroy();
  await Promise.all([...first, third]);
  expect(order).toEqual([9_000_000, ['third', 9_000_000]]);
});

test('a small reply is saved byte for byte, under the name that its server gives, and a failure is not', async () => {
  expect(await save('/named')).toMatchObject({ name: 'é.json', sha256: hash('sha256', '{ "a": 1.0 }') });
  expect(await save('/missing')).toMatchObject({ success: false, body: { message: 'no such file' } });
});

test('a reply past 25 MB becomes a file unasked, and is searched in the same call', async () => {
  expect(await call('/long.log', { find: 'end' })).toMatchObject({ size: 26_300_008, body: '26301:the end' });
});

test.each([
  ['/cut', { code: 'connection_lost', bytes_received: expect.any(Number) }],
  ['/damaged', { code: 'bad_reply', error: expect.stringContaining('checksum') }],
  ['/damaged-small', { code: 'bad_reply' }],
  ['/huge', { code: 'too_large' }],
])('%s leaves no file', async (path, failure) => {
  const result = await save(path);
  expect([result, result.file]).toMatchObject([{ success: false, status: 200, ...failure }, undefined]);
});

test('a file is a part of a multipart body, also after a redirect', async () => {
  const { file } = await save('/a%20b.bin');
  const headers = { 'content-type': 'multipart/form-data' };
  await call('/moved', { method: 'POST', headers, body: { title: 'é', asset: { file }, file } });
  const form = await new Response(lastSent().body, { headers: lastSent().headers }).formData();
  const facts = async (part) => [part.name, hash('sha256', await part.bytes())];
  expect([lastSent().url, form.get('title'), await facts(form.get('asset')), await facts(form.get('file'))]).toEqual([
    '/a%20b.bin',
    'é',
    ['a b.bin', sha256],
    ['a b.bin', sha256],
  ]);
});

test('SigV4 signs the hash of the file', async () => {
  const bucket = await startUpstream();
  const auth = { auth: 'aws', service: 's3', region: 'us-east-1' };
  await openConnection(
    team.reacher,
    's3',
    { origin: bucket.origin, private: true, ...auth },
    'aws_access_key_id=AKIDEXAMPLE\naws_secret_access_key=a-secret-key-0123456',
  );
  const { file } = await save('/a%20b.bin');
  await team.admin.call('fetch_external', { url: `${bucket.origin}/b/k`, method: 'PUT', file }).finally(bucket.stop);
  expect(bucket.requests[0].headers['x-amz-content-sha256']).toBe(sha256);
});

test('an approval shows where the file came from, and holds for that file alone', async () => {
  const [one, other] = [await save('/a%20b.bin?token=short-lived'), await save('/named')];
  const asked = await team.admin.post('/upload', { file: one.file });
  const { html } = await team.admin.visitor.go(asked.approval_url);
  for (const fact of [`GET ${store.origin}/a%20b.bin<`, '600,000 bytes', sha256]) expect(html).toContain(fact);
  await team.admin.decide(asked, 'approve');
  expect(await team.admin.post('/upload', { file: other.file })).toMatchObject({ code: 'approval_required' });
  expect(await team.admin.post('/upload', { file: one.file })).toMatchObject({ success: true });
});

test('a file with a secret is read without it, and is not sent on', async () => {
  const { file, redacted } = await save('/env');
  expect([redacted, (await call('/', { cursor: file, find: 'key' })).body]).toEqual([1, '2:KEY=[REDACTED]']);
  expect(await call('/put', { method: 'PUT', file })).toMatchObject({ code: 'holds_secret' });
});

test('a file cannot turn a POST into another method', async () => {
  const { file } = await save('/form');
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  expect(await call('/thing', { method: 'POST', headers, file })).toMatchObject({ code: 'invalid_input' });
  expect(lastSent().url).toBe('/form');
});

test.each([
  [{ file: 'file_0123456789abcdef', method: 'PUT' }, 'not_found'],
  [{ file: 'file_0123456789abcdef' }, 'invalid_input'],
  [{ file: 'file_0123456789abcdef', method: 'PUT', body: 'a' }, 'invalid_input'],
  [{ body: { file: 'file_0123456789abcdef' }, method: 'PUT' }, 'invalid_input'],
  [{ file: '/etc/passwd', method: 'PUT' }, 'invalid_input'],
  [{ save: true, pages: 2 }, 'invalid_input'],
])('%j is %s', async (args, code) => {
  expect(await call('/put', args)).toMatchObject({ code });
});
