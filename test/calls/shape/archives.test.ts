import { createHash, randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { buildLog, pdf, tar, zip } from './formats.ts';
import { TOKEN, useService } from './service.ts';

const service = useService();
const { fetch } = service;
const serve = (bytes) => service.serve(bytes, 'application/octet-stream');
const binary = randomBytes(400_000);
const files = {
  'app-1.2/tool.bin': binary,
  'app-1.2/résumé.txt': 'hello\n',
  'app-1.2/logs/build.log.gz': gzipSync(buildLog()),
  '../a/.env': `KEY=${TOKEN}\n`,
  'b/.env': '',
};

describe.each([
  ['zip', zip],
  ['tar', tar],
  ['gzipped tar', async (all) => gzipSync(await tar(all))],
])('a %s', (_, write) => {
  test('is listed, and its entries are read from the kept file with no second request', async () => {
    const { body, file } = await fetch(serve(await write({ ...files, '../a/.env': '' })));
    const requests = service.api.requests.length;
    expect(body.map(({ name }) => name)).toEqual(Object.keys(files));
    expect(await fetch(undefined, { cursor: file, entry: 'RE\u0301SUMÉ.txt' })).toMatchObject({ body: 'hello\n' });
    const sha256 = createHash('sha256').update(binary).digest('hex');
    expect(await fetch(undefined, { cursor: file, entry: 'tool.bin' })).toMatchObject({ name: 'tool.bin', sha256 });
    expect(await fetch(undefined, { cursor: file, entry: 'résumé.txt', save: true })).toMatchObject({ size: 6 });
    expect(service.api.requests).toHaveLength(requests);
  });

  test('gives one line of one entry in one call, and no secret', async () => {
    const url = serve(await write(files));
    expect((await fetch(url, { entry: 'logs/build.log.gz', find: 'fail' })).body).toMatch(/^6000:FAIL[^\n]*$/);
    expect(await fetch(url, { entry: '../a/.env' })).toMatchObject({ body: 'KEY=[REDACTED]\n', redacted: 1 });
    expect(await fetch(url, { entry: '.env' })).toMatchObject({
      code: 'not_found',
      hint: expect.stringContaining('../a/.env, b/.env'),
      file: expect.stringMatching(/^file_/),
    });
  });

  test('that is cut short is said to be damaged', async () => {
    const url = serve((await write(files)).subarray(0, 200_000));
    expect(await fetch(url)).toMatchObject({ size: 200_000, note: expect.stringContaining('could not be unpacked') });
    expect(await fetch(url, { entry: 'tool.bin' })).toMatchObject({ code: 'bad_reply' });
  });
});

test('an archive past a limit, an encrypted entry and a link are refused by name', async () => {
  const crowded = zip({ a: '' });
  crowded.writeUInt16LE(50_001, crowded.length - 12);
  expect(await fetch(serve(crowded))).toMatchObject({ code: 'too_large', error: expect.stringContaining('50000') });
  expect((await fetch(serve(zip({ a: 'a' }, { flags: 1 })), { entry: 'a' })).error).toMatch(/encrypted/);
  expect((await fetch(serve(await tar({ a: { link: '/etc/b' } })), { entry: 'a' })).hint).toMatch(/points to .*etc\/b/);
  expect((await fetch(service.serve('text', 'text/plain'), { entry: 'a' })).note).toMatch(/not a zip or tar/);
});

test('a gzip of text is read as text, and past 25 MB it can still be searched', async () => {
  expect((await fetch(serve(gzipSync(`a ${TOKEN}`)))).body).toBe('a [REDACTED]');
  const { file, hint } = await fetch(serve(gzipSync(`${buildLog().repeat(40)}last ${TOKEN}\n`)));
  expect(hint).toMatch(/too long to page/);
  expect((await fetch(undefined, { cursor: file, find: 'last' })).body).toBe('360001:last [REDACTED]');
});

test('a PDF is read as Markdown, scrubbed, and otherwise described', async () => {
  const url = service.serve(pdf(['Invoice 42', `Key ${TOKEN}`]), 'application/pdf');
  const body = '## Page 1\n\nInvoice 42\n\n## Page 2\n\nKey [REDACTED]';
  expect(await fetch(url, { format: 'markdown' })).toMatchObject({ body, redacted: 1 });
  const { file, hint } = await fetch(url);
  expect([hint, (await fetch(undefined, { cursor: file, find: 'invoice' })).body]).toEqual([
    expect.stringContaining('markdown'),
    '3:Invoice 42',
  ]);
});

test('a binary that does not fit is described, and is base64 only when asked', async () => {
  const described = await fetch(serve(binary));
  expect(described).toMatchObject({ success: true, size: binary.length, file: expect.any(String) });
  expect(described).not.toHaveProperty('body');
  const { body, encoding } = await fetch(undefined, { cursor: described.file, format: 'base64' });
  expect([encoding, binary.toString('base64').startsWith(body)]).toEqual(['base64', true]);
});

test('an entry says when it is not UTF-8, and a saved image is shown as one', async () => {
  const latin = await fetch(serve(zip({ log: Buffer.from('a line with caf\xe9', 'latin1') })), { entry: 'log' });
  expect(latin).toMatchObject({ body: 'a line with caf\ufffd', note: expect.stringContaining('not valid UTF-8') });
  const { file } = await fetch(service.serve(Buffer.from('\x89PNG\0', 'latin1'), 'image/png'), { save: true });
  expect((await service.raw(undefined, { cursor: file })).content[1]).toMatchObject({ mimeType: 'image/png' });
});

test('packed bytes are shown as base64 only without a stored secret inside', async () => {
  const clean = gzipSync('KEY=none\n');
  expect(await fetch(serve(clean), { format: 'base64' })).toMatchObject({ body: clean.toString('base64') });
  const packed = gzipSync(`KEY=${TOKEN}\n`);
  for (const bytes of [packed, await zip({ 'env.gz': packed }), gzipSync(await tar(files))]) {
    const result = await fetch(serve(bytes), { format: 'base64' });
    expect(result).toMatchObject({ success: false, code: 'holds_secret' });
    expect(result).not.toHaveProperty('body');
  }
});
