import { describe, expect, test } from 'vitest';
import { useService } from '../calls/shape/service.ts';
import { sendJson, startUpstream } from '../support/loopback.ts';

const service = useService();
const { serve, fetch, text, raw } = service;
const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);
const BYTES = Buffer.from(Array.from({ length: 256 }, (_, i) => i));
const latin1 = (bytes) => Buffer.from(bytes, 'latin1');
const LATE_META = `<!--${' '.repeat(2_000)}--><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=windows-1251">`;
const PROLOG = "<?xml version='1.0' encoding='ISO-8859-1'?>";

describe('a reply', () => {
  test.each([
    [201, ''],
    [502, '<html>Bad gateway</html>'],
    [200, '{"cut": [1,'],
    [500, `Trace: ${'['.repeat(300)}`],
  ])('%i with %j labelled as JSON keeps its status and its body', async (status, body) => {
    expect(await fetch(serve(body, 'application/json', { status }))).toMatchObject({
      success: status < 300,
      status,
      body,
    });
  });

  test('a failure has a cause and a hint, and pick does not hide its body', async () => {
    const body = { message: 'Not Found' };
    const { isError, content } = await raw(serve(body, 'application/json', { status: 404 }), { pick: ['id'] });
    const failure = { success: false, error: 'The API answered 404 Not Found', code: 'http_error', status: 404, body };
    expect([isError, JSON.parse(content[0].text)]).toMatchObject([true, { ...failure, hint: expect.any(String) }]);
  });

  test.each([
    'application/vnd.github+json',
    'application/problem+json',
    'Application/JSON; charset="UTF-8"',
    'application/x-amz-json-1.1',
    'text/plain',
    'text/html',
    'binary/octet-stream',
  ])('pick applies to %s', async (type) =>
    expect((await fetch(serve('\ufeff{"a":1,"b":2}', type), { pick: ['a'] })).body).toEqual({ a: 1 }),
  );

  test('numbers keep their digits, also picked and as YAML', async () => {
    const url = serve('{"next":1234567890123456789,"price":1.50}');
    expect(await text(url)).toContain('"body":{"next":1234567890123456789,"price":1.50}');
    expect(await text(url, { pick: 'next, price' })).toContain('"body":{"next":1234567890123456789,"price":1.50}');
    expect((await fetch(url, { format: 'YAML' })).body).toBe('next: 1234567890123456789\nprice: 1.50\n');
  });

  test('a path that finds nothing is named, beside those that would', async () => {
    expect(await fetch(serve({ data: { id: 1 } }), { pick: ['id'] })).toMatchObject({
      unmatched: ['id'],
      outline: ['data.id'],
    });
    expect(await fetch(serve('words', 'text/plain'), { pick: ['id'] })).toMatchObject({
      body: 'words',
      note: expect.stringContaining('pick'),
    });
  });

  test.each([
    ['text/plain; charset=windows-1252', Buffer.from([0x80, 0xe9]), '€é'],
    ['text/csv;charset=Shift_JIS', Buffer.from([0x93, 0xfa, 0x96, 0x7b]), '日本'],
    ['application/json; charset=utf-16le', Buffer.from('["é"]', 'utf16le'), ['é']],
    ['application/x-ndjson', '{"a":1}\n{"a":2}\n', '{"a":1}\n{"a":2}\n'],
    ['text/html', latin1('<meta charset="Shift_JIS">\x93\xfa\x96\x7b'), '<meta charset="Shift_JIS">日本'],
    ['text/html', latin1(`${LATE_META}\xe0`), `${LATE_META}а`],
    ['text/html; charset=utf-8', '<meta charset="Shift_JIS">é', '<meta charset="Shift_JIS">é'],
    ['text/plain', '<meta charset="Shift_JIS">é', '<meta charset="Shift_JIS">é'],
    ['application/xml', latin1(`${PROLOG}\xe9`), `${PROLOG}é`],
    ['text/csv; charset=iso-8859-1', Buffer.from('\ufeffé'), 'é'],
    ['application/json', Buffer.from('\ufeff["é"]', 'utf16le'), ['é']],
    ['text/plain', Buffer.from('\ufeffé', 'utf16le').swap16(), 'é'],
    ['text/plain; charset=cp437', latin1('\x82'), 'é'],
    ['image/svg+xml', '<svg/>', '<svg/>'],
    [null, 'no type é', 'no type é'],
  ])('%s is decoded', async (type, bytes, body) => expect((await fetch(serve(bytes, type))).body).toEqual(body));

  test.each(['application/pdf', 'application/zip; charset=utf-8', 'image/png', 'text/plain; charset=unheard-of', null])(
    'bytes labelled %s stay exact',
    async (type) =>
      expect(await fetch(serve(BYTES, type))).toMatchObject({ encoding: 'base64', body: BYTES.toString('base64') }),
  );

  test('text that is not UTF-8 and does not say what it is comes with a note', async () => {
    expect(await fetch(serve(latin1('caf\xe9'), 'text/plain'))).toMatchObject({
      body: 'caf\ufffd',
      note: expect.stringContaining('not valid UTF-8'),
    });
  });

  test('an image is an image block, under its true type', async () => {
    const { content } = await raw(serve(PNG, 'image/jpeg'));
    expect(content[1]).toEqual({ type: 'image', mimeType: 'image/png', data: PNG.toString('base64') });
  });

  test('bytes that are not JSON stay exact under a pick', async () => {
    expect((await fetch(serve(BYTES, 'application/zip'), { pick: ['a'] })).body).toBe(BYTES.toString('base64'));
  });

  test('a range of an image is bytes, since a client could not show it', async () => {
    const part = PNG.subarray(0, 12);
    expect(await fetch(serve(part, 'image/png', { status: 206 }))).toMatchObject({ body: part.toString('base64') });
  });

  test('HTML becomes Markdown, without what a reader would not see', async () => {
    const html =
      '<style>p{}</style><h1>Title</h1><script>run()</script><p>A <a href="/b">link</a> &amp; <img alt="dot" src="data:x"></p>' +
      '<table><thead><tr><th>k<th>v</thead><tr><td>a|b<td></table>';
    expect((await fetch(serve(html, 'text/html'), { format: 'markdown' })).body).toBe(
      '# Title\n\nA [link](/b) & dot\n\n| k | v |\n| --- | --- |\n| a\\|b |  |',
    );
  });

  test('cookies are never shown, and browser policy only on HEAD and OPTIONS', async () => {
    const headers = {
      'set-cookie': 'a=b',
      'content-security-policy': 'x',
      'access-control-allow-origin': '*',
      etag: '"1"',
    };
    const url = serve({}, 'application/json', { headers });
    const shown = async (method) =>
      Object.keys((await fetch(url, { method })).headers).filter((name) => name in headers);
    expect(await shown('GET')).toEqual(['etag']);
    for (const method of ['HEAD', 'OPTIONS']) expect(await shown(method)).toEqual(Object.keys(headers).slice(1));
  });

  test.each([300, 400_000])('JSON nested %i deep is refused, with the status', async (depth) => {
    expect(await fetch(serve('['.repeat(depth) + ']'.repeat(depth)))).toMatchObject({
      success: false,
      code: 'too_large',
      status: 200,
      error: expect.stringContaining('256'),
    });
  });
});

test.each([
  ['GET', '?channel=#ops', 'invalid_input'],
  ['GET', '?q=fixes #12', 'invalid_input'],
  ['GET', '?q=C#&page=2', 'invalid_input'],
  ['DELETE', '/C#/notes', 'invalid_input'],
  ['GET', '?v=2#usage', undefined],
])('%s %s is refused where its # would cut off a part of the request', async (method, end, code) => {
  const url = serve('{}', 'application/json', { path: `/cut${end.replace(/#.*/, '')}` });
  expect((await fetch(url + end.replace(/^[^#]*/, ''), { method })).code).toBe(code);
});

describe('pages', () => {
  const linked = (body, next, path) =>
    serve(body, 'application/json', {
      path,
      headers: { link: `</p?a=1,2>; title="rel=next"; rel=prev, <${next}>; rel="next last"` },
    });

  test('follows that many links, joins the lists and picks from all', async () => {
    const third = serve([{ id: 3, x: 0 }]);
    const first = linked([{ id: 1, x: 0 }], new URL(linked([{ id: 2, x: 0 }], third)).pathname);
    expect(await fetch(first, { pages: 1, pick: ['id'] })).toMatchObject({
      body: [{ id: 1 }, { id: 2 }],
      pages_read: 2,
      next: third,
    });
    const all = await fetch(first, { pages: '20' });
    expect([all.body.length, all.pages_read, all.next]).toEqual([3, 3, undefined]);
    expect((await fetch(first)).body).toHaveLength(1);
  });

  test.each([
    [PNG, '/first', /images cannot be joined/],
    [{ data: { a: 1 }, errors: [{ message: 'no b' }] }, '/graphql', /the first is incomplete/],
  ])('says why it does not follow the link of reply %#', async (body, path, note) => {
    const headers = { link: `<${serve([])}>; rel=next` };
    const url = serve(body, body === PNG ? 'image/png' : 'application/json', { path, headers });
    expect((await fetch(url, { pages: 1 })).note).toMatch(note);
  });

  test('stops where Sentry says that the next page is empty', async () => {
    const link = `<${serve([])}>; rel="next"; results="false"; cursor="0:100:0"`;
    const { pages_read, next } = await fetch(serve([1], 'application/json', { headers: { link } }), { pages: 20 });
    expect([pages_read, next]).toEqual([1, undefined]);
  });

  test('joins the lists inside objects, and lists objects that have none', async () => {
    const joined = async (a, b) => (await fetch(linked(a, serve(b)), { pages: 1 })).body;
    expect(await joined({ total: 2, items: [1] }, { total: 2, items: [2] })).toEqual({ total: 2, items: [1, 2] });
    expect(await joined({ id: 1 }, { id: 2 })).toEqual([{ id: 1 }, { id: 2 }]);
  });

  test.each([
    ['/missing', /404/],
    ['http://127.0.0.1:9/', /another origin/],
    ['/loop', /already read/],
  ])('a next page at %s ends the walk, and the first is kept', async (next, reason) => {
    expect(await fetch(linked([1], next, '/loop'), { pages: 5 })).toMatchObject({
      success: true,
      body: [1],
      incomplete: expect.stringMatching(reason),
    });
  });

  test("after a redirect to another origin, no next page takes the caller's headers there", async () => {
    const other = await startUpstream((_, response) => sendJson(response, [1], 200, { link: '</2>; rel=next' }));
    await service.reacher.api('POST', '/connections', { name: 'other', origin: other.origin, auth: 'none' });
    await service.reacher.rule('allow', { everyone: true, connection: 'other' });
    const url = serve('', null, { status: 302, headers: { location: `${other.origin}/1` } });
    const result = await fetch(url, { pages: 1, headers: { 'x-private': 'mine' } }).finally(other.stop);
    expect(result).toMatchObject({ body: [1], incomplete: 'The next page is on another origin' });
    expect(other.requests.map(({ url, headers }) => [url, headers['x-private']])).toEqual([['/1', undefined]]);
  });

  test('a next page that a rule denies is not requested', async () => {
    await service.reacher.rule('deny', {
      everyone: true,
      connection: (await service.reacher.api('GET', '/connections')).find(({ origin }) => origin === service.api.origin)
        .name,
      path: '/closed',
    });
    expect(await fetch(linked([1], '/closed'), { pages: 1 })).toMatchObject({
      body: [1],
      incomplete: expect.any(String),
    });
    expect(service.api.requests.map(({ url }) => url)).not.toContain('/closed');
  });
});
