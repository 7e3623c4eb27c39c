import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { searchPieces, searchText } from '../../../server/calls/shape/find/lines.ts';
import { buildLog, openApi } from './formats.ts';
import { TOKEN, useService } from './service.ts';
import { joinPages, readAll } from './support.ts';

test('find and tail agree with grep and tail, however the text arrives', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'aAbc \n\n'), maxLength: 60 });
  const run = (program, args, input) =>
    execFileSync('sh', ['-c', `${program} "$@"; true`, '-', ...args], { input, encoding: 'utf8' });
  await fc.assert(
    fc.asyncProperty(fc.array(text, { maxLength: 3 }), fc.nat(2), async (pieces, n) => {
      const grep = run('grep', ['-inF', '-e', 'ab', '-e', 'cc', ...(n ? [`-C${n}`] : [])], pieces.join(''));
      expect((await searchPieces(pieces, { find: 'ab|CC', context: n })).text).toBe(grep.replace(/\n$/, ''));
      expect((await searchPieces(pieces, { tail: n + 1 })).text).toBe(run('tail', [`-n${n + 1}`], pieces.join('')));
    }),
    { numRuns: 40 },
  );
});

test.each([
  ['a\r\nERROR\r\n', 'error', '2:ERROR'],
  ['warn\nfail\nok', 'fail \\| WARN', '1:warn\n2:fail'],
  ['Straße\nCafe\u0301', 'STRASSE|café', '1:Straße\n2:Cafe\u0301'],
  ['a.c\nabc', 'a.c', '1:a.c'],
  [`${'ß'.repeat(3_000)}here${'y'.repeat(3_000)}`, 'here', `1:…${'ß'.repeat(200)}here${'y'.repeat(200)}…`],
])('find, case %#', (text, find, found) => {
  expect(searchText(text, { find }).text).toBe(found);
});

describe('on a reply', () => {
  const service = useService();
  const { serve, fetch } = service;

  test('the failure in a long log is one small call away, and further searches need no request', async () => {
    const url = serve(buildLog(), 'text/plain');
    const before = service.api.requests.length;
    const text = await service.text(url, { find: 'fail', context: 1 });
    const { body, matches, kept } = JSON.parse(text);
    expect([matches, text.length < 1_000]).toEqual([1, true]);
    expect(body).toMatch(/^5999-step.*\n6000:FAIL: TestCheckout.*\n6001-step.*$/);
    expect((await fetch(undefined, { cursor: kept, tail: 1 })).body).toMatch(/^step 9000 ok \.+\n$/);
    expect(await fetch(undefined, { cursor: kept, find: 'step.*ok' })).toMatchObject({
      note: expect.stringContaining('plain text'),
      matches: 0,
    });
    const many = await readAll((cursor) =>
      fetch(undefined, { cursor: cursor ?? kept, find: 'ok', max_chars: 120_000 }),
    );
    expect(joinPages(many).body.split('\n')).toHaveLength(8_999);
    expect(service.api.requests).toHaveLength(before + 1);
  });

  test('a truncated result names the cheapest next call', async () => {
    expect((await fetch(serve(buildLog(), 'text/plain'))).hint).toMatch(/cursor with find/);
    expect((await fetch(serve(Array(9_000).fill({ id: 1 })))).hint).toMatch(/pick or find/);
    expect((await fetch(serve(openApi()))).hint).toMatch(/OpenAPI/);
  });

  test('a list keeps the items that hold the text, before pick', async () => {
    const items = ['open', 'closed', 'open'].map((state, id) => ({ id, state }));
    const url = serve({ total: 3, items });
    expect(await fetch(url, { find: '"state": "open"' })).toMatchObject({
      matches: 2,
      body: { total: 3, items: [items[0], items[2]] },
    });
    expect((await fetch(url, { find: 'closed', pick: 'items[].id' })).body).toEqual({ 'items[].id': [1] });
    expect((await fetch(serve(items), { tail: 1 })).body).toEqual([items[2]]);
    expect((await fetch(serve({ a: { v: 1 }, b: { v: 2 }, c: {} }), { pick: '*.v' })).body).toEqual({
      '*.v': { a: 1, b: 2 },
    });
  });

  test.each([
    ['JSON', 'application/json', JSON.stringify],
    ['YAML', 'text/plain', stringify],
  ])('an OpenAPI document in %s gives operations', async (_, type, write) => {
    const url = serve(write(openApi(40)), type);
    expect((await fetch(url, { find: 'issues replace' })).body).toMatchObject({
      base: '/api/v1',
      operations: [
        {
          operation: 'PUT /issues/{id}',
          parameters: { 'id (path, required)': 'integer' },
          body: { 'title (required)': 'string: Its title', state: 'open|closed' },
        },
      ],
    });
    expect((await fetch(url, { find: 'things1' })).body.operations).toContain(
      'GET /things12/{id}: Get one of things12',
    );
  });

  test.each([
    ['text/plain', `key=${TOKEN}\n`],
    ['application/json', JSON.stringify([TOKEN, 'x'.repeat(600_000), { n: 1, TOKEN }])],
  ])('find cannot spell out a secret in %s', async (type, body) => {
    expect(await fetch(serve(body, type), { find: TOKEN.slice(0, 12) })).toMatchObject({ matches: 0 });
  });

  test('secrets at every distance from where long text is cut are found, and counted once', async () => {
    const text = `${TOKEN} ${'-'.repeat(17)}\n`.repeat(30_000);
    for (const [body, type] of [
      [text, 'text/plain'],
      [JSON.stringify([text, TOKEN]), 'application/json'],
    ]) {
      const result = await fetch(serve(body, type), { find: 'tok_|abcdef' });
      expect(result).toMatchObject({ matches: 0, redacted: type === 'text/plain' ? 30_000 : 30_001 });
    }
  });

  test('what cannot apply is said, and a failure is shown whole', async () => {
    expect(await fetch(serve('a'), { context: 2 })).toMatchObject({ code: 'invalid_input' });
    expect((await fetch(serve(Buffer.of(0, 1), 'application/octet-stream'), { find: 'a' })).note).toMatch(/not text/);
    expect((await fetch(serve('why', 'text/plain', { status: 500 }), { find: 'other' })).body).toBe('why');
  });
});
