import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { TOKEN, useService } from './service.ts';
import { joinPages, readAll } from './support.ts';

const service = useService();
const { serve, fetch } = service;
const MARK = '[REDACTED]';
const spelled = (spell) => [...TOKEN].map((char) => spell(char.charCodeAt(0))).join('');
const escaped = spelled((code) => `\\u${code.toString(16).padStart(4, '0')}`);

test('a token that the API repeats is marked in the body, a key and a header', async () => {
  const result = await fetch(
    serve({ seen: `Bearer ${TOKEN}`, [TOKEN]: 1 }, undefined, { headers: { 'x-seen': TOKEN } }),
  );
  expect(service.api.requests.at(-1).headers.authorization).toBe(`Bearer ${TOKEN}`);
  expect(result).toMatchObject({ body: { seen: `Bearer ${MARK}`, [MARK]: 1 }, headers: { 'x-seen': MARK } });
});

test.each([
  ['small', 0],
  ['large', 300_000],
])('JSON escapes do not carry it through a %s reply, a pick or a later pick', async (_, padding) => {
  const url = serve(`{"seen":"${escaped}","padding":"${'x'.repeat(padding + 900)}"}`);
  const { cursor } = await fetch(url, { max_chars: 500 });
  expect((await fetch(url, { pick: ['seen'] })).body).toEqual({ seen: MARK });
  expect((await fetch(url, { pick: ['seen'], format: 'yaml', cursor })).body).toBe(`seen: "${MARK}"\n`);
});

test('text that is read as JSON only for a pick is scrubbed then, and is not picked from later', async () => {
  const url = serve(`{"seen":"${escaped}","padding":"${'x'.repeat(900)}"}`, 'text/plain');
  expect((await fetch(url, { pick: ['seen'] })).body).toEqual({ seen: MARK });
  const { cursor } = await fetch(url, { max_chars: 500 });
  expect(await fetch(url, { pick: ['seen'], cursor })).toMatchObject({
    body: expect.any(String),
    note: expect.stringContaining('pick'),
  });
});

test.each([
  ['entities', spelled((code) => `&#${code};`)],
  ['empty tags', [...TOKEN].join('<span></span>')],
])('Markdown does not put it together from %s', async (_, html) => {
  const { body } = await fetch(serve(`<p>${html}</p>`, 'text/html'), { format: 'markdown' });
  // A mark that is there before the conversion has its brackets escaped.
  expect(body.replaceAll('\\', '')).toBe(MARK);
});

test('no page boundary parts it', async () => {
  const url = serve(`${TOKEN} `.repeat(300), 'text/plain');
  const pages = await readAll((cursor) => fetch(url, { max_chars: 701, cursor }));
  expect(joinPages(pages).body).toBe(`${MARK} `.repeat(300));
});

test('bytes and images do not carry it', async () => {
  const around = (text) => Buffer.from(`\x89PNG\0${text}\xff`, 'latin1');
  expect((await fetch(serve(around(TOKEN), 'application/zip'))).body).toBe(around(MARK).toString('base64'));
  expect((await service.raw(serve(around(TOKEN), 'image/png'))).content[1].data).toBe(around(MARK).toString('base64'));
});

test('a charset hides it neither when true nor when false', async () => {
  const read = async (bytes) => (await fetch(serve(bytes, 'text/plain; charset=utf-16le'))).body;
  expect(await read(Buffer.from(TOKEN, 'utf16le'))).toBe(MARK);
  expect(Buffer.from(await read(TOKEN), 'utf16le').toString()).toBe(MARK);
});

test.each(['utf-16le', 'utf-16be'])(
  '%s that is not declared does not carry it, and stays readable',
  async (charset) => {
    const wide = (text) => iconv.encode(`key=${text}\r\nnext=é`, charset);
    expect((await fetch(serve(wide(TOKEN), 'application/octet-stream'))).body).toBe(wide(MARK).toString('base64'));
    expect((await fetch(serve(wide(TOKEN), 'text/plain'))).body).toBe(wide(MARK).toString());
  },
);

test('a file that comes as base64 in lines does not carry it', async () => {
  const content = btoa(`${'#'.repeat(30)}\nKEY=${TOKEN}\n`).replace(/.{60}/g, '$&\n');
  expect((await fetch(serve({ content }))).body.content).toMatch(/^\w{40,48}\[REDACTED\].{0,5}$/);
});
