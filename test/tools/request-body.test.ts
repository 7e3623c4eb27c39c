import { expect, test } from 'vitest';
import { useService } from '../calls/shape/service.ts';

const service = useService();
const { serve, fetch } = service;
const BYTES = Buffer.from(Array.from({ length: 256 }, (_, i) => i));
const FORM = { 'Content-Type': 'application/x-www-form-urlencoded' };

async function sent(args) {
  expect(await fetch(serve({}), { method: 'POST', ...args })).toMatchObject({ success: true });
  return service.api.requests.at(-1);
}

test.each([
  [{ body: { a: 1 } }, '{"a":1}', 'application/json'],
  [{ body: [1, 'é'] }, '[1,"é"]', 'application/json'],
  [{ body: '{"a": 1234567890123456789}' }, '{"a": 1234567890123456789}', 'application/json'],
  [{ body: 'plain words' }, 'plain words', undefined],
  [{ body: false }, 'false', 'application/json'],
  [{ body: { a: 1 }, method: 'DELETE' }, '{"a":1}', 'application/json'],
  [{ body: {}, method: 'GET' }, '', undefined],
  [{ body: { a: 1 }, headers: { 'CONTENT-TYPE': 'application/x+json' } }, '{"a":1}', 'application/x+json'],
  [{ body: 'words', headers: { 'content-type': null }, format: ' ' }, 'words', undefined],
  [{ body: { a: 1 }, headers: FORM }, 'a=1', FORM['Content-Type']],
  [
    { body: [{ a: 1 }, {}], headers: { 'content-type': 'application/x-ndjson' } },
    '{"a":1}\n{}\n',
    'application/x-ndjson',
  ],
  [{ body: 'a=%20', headers: FORM }, 'a=%20', FORM['Content-Type']],
])('%j is sent as %j', async (args, body, type) => {
  const request = await sent(args);
  expect([request.body.toString(), request.headers['content-type']]).toEqual([body, type]);
});

test.each([
  ['by itself', (call) => call],
  ['in a batch, through the SDK', (call) => `[${call}]`],
])('numbers keep every digit of the raw request, %s', async (_, wrap) => {
  const body = '{"id":1790000000000000123,"ids":[-9007199254740993],"price":1.50}';
  const args = `{"url":"${serve({})}","method":"POST","max_chars":900.0,"headers":{"x-id":1790000000000000123},"body":${body}}`;
  const call = `{"jsonrpc":"2.0","id":1.0,"method":"tools/call","params":{"name":"fetch_external","arguments":${args}}}`;
  expect((await service.reacher.rpc(service.owner.token, '', {}, { body: wrap(call) })).status).toBe(200);
  const request = service.api.requests.at(-1);
  expect([request.body.toString(), request.headers['x-id']]).toEqual([body, '1790000000000000123']);
});

test.each([{ filename: 'a.gz' }, {}])('a file under a type of its own is sent as its bytes', async (name) => {
  const body = { ...name, content: BYTES.toString('base64'), encoding: 'base64' };
  expect((await sent({ method: 'PUT', body, headers: { 'content-type': 'application/gzip' } })).body).toEqual(BYTES);
});

test.each([
  [{ body: { filename: 'a', content: 'b' } }, /sent as JSON/],
  [{ body: { a: 1, tags: [] }, headers: FORM }, /"tags" was not sent/],
  [{ pages: 2 }, /pages was not applied/],
  [{ pages: 2, method: 'GET' }, /no Link header/],
  [{ format: 'markdown' }, /not HTML/],
])('what was not done for %j is said', async (args, note) => {
  expect((await fetch(serve({}), { method: 'POST', ...args })).note).toMatch(note);
});

test('a form has bracketed keys', async () => {
  const body = { items: [{ price: 'a&b=c' }], metadata: { note: null }, 'expand[]': ['x', 'y'], live: true };
  expect([...new URLSearchParams((await sent({ body, headers: FORM })).body.toString())]).toEqual([
    ['items[0][price]', 'a&b=c'],
    ['metadata[note]', ''],
    ['expand[]', 'x'],
    ['expand[]', 'y'],
    ['live', 'true'],
  ]);
});

test('multipart carries fields and exact files, and no name can add a header', async () => {
  const file = { filename: 'a"\r\nX: y.bin', content: BYTES.toString('base64'), encoding: 'base64' };
  const body = { note: 'é\n\r\n--', files: [file, { filename: 'b.txt', content: 'b', content_type: 'text/plain' }] };
  const request = await sent({ body, headers: { 'content-type': 'multipart/form-data' } });
  const form = await new Response(request.body, { headers: request.headers }).formData();
  const [first, second] = form.getAll('files');
  expect([form.get('note'), first.name, second.type]).toEqual([body.note, file.filename, 'text/plain']);
  expect(Buffer.from(await first.arrayBuffer())).toEqual(BYTES);
  expect(request.body.toString()).not.toContain('\r\nX: y');
});

test.each([
  [{ body: [1], headers: FORM }, /takes an object/],
  [{ body: { a: Array(10_001).fill(1) }, headers: FORM }, /at most 10000 fields/],
  [
    {
      body: { f: { filename: 'f', content: '!', encoding: 'base64' } },
      headers: { 'content-type': 'multipart/form-data' },
    },
    /not base64/,
  ],
  [{ body: { a: 1 }, headers: { 'content-type': 'application/xml' } }, /takes a string/],
  [{ body: { content: 'AAAAA', encoding: 'base64' }, headers: { 'content-type': 'image/png' } }, /not base64/],
  [{ body: 'é', headers: { 'content-type': 'text/plain; charset=iso-8859-1' } }, /sent as UTF-8/],
  [{ headers: { Accept: 'a/b', accept: 'c/d' } }, /given twice/],
  [{ pick: ['a..b'] }, /not a path/],
  [{ headers: 'Accept: x' }, /^headers: expected an object such as/],
  [{ headers: { a: ['x'] } }, /^headers.a: expected a string/],
  [{ pick: Array(200_000).fill('a') }, /^pick: .*100 items$/],
  [
    { headers: Object.fromEntries(Array.from({ length: 101 }, (_, i) => [`${i} ?`, ''])) },
    /^headers: at most 100 headers$/,
  ],
])('bad input %# is named, and nothing is sent', async (args, error) => {
  const before = service.api.requests.length;
  expect(await fetch(serve({}), { method: 'POST', ...args })).toMatchObject({
    code: 'invalid_input',
    error: expect.stringMatching(error),
  });
  expect(service.api.requests).toHaveLength(before);
});
