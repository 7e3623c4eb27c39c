import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { readCursor } from '../../../server/calls/shape/cursor.ts';
import { runTask } from '../../../server/calls/shape/task.ts';
import { content, joinPages, MARKER, readAll } from './support.ts';

const id = '0123456789abcdef';

/** Shapes a result as the pipeline does, with nothing to scrub and a store in memory. */
function shaperOf({ body, ...fields }, { lens = {}, streams = [] } = {}) {
  const kept = { chunksRead: 0 };
  const outside = {
    scrubHead: async (text) => ({ taken: text.length }),
    scrubJson: async (text) => ({ text, isJson: true }),
    holdsSecret: async () => false,
    redacted: async () => 0,
    keepSource: async (packed) => Object.assign(kept, { packed: [...packed] }),
    keepIndex: async (index, blocks) => Object.assign(kept, { index, blocks }),
  };
  const payload = { kind: 'json', charset: 'utf-8', parts: [Buffer.from(JSON.stringify(body) ?? '')] };
  async function read(maxChars, from, { indexed = true } = {}) {
    const fresh = { success: true, streams, firstBudget: maxChars };
    const index = indexed && kept.index;
    const input = !from
      ? { fresh, fields, origin: body === undefined ? undefined : { payload } }
      : index
        ? { index }
        : { blocks: kept.packed.length };
    async function chunk(at) {
      kept.chunksRead++;
      return index ? kept.blocks[at] : kept.packed[at];
    }
    const { text } = await runTask({ input, lens, maxChars, id, from: from ?? [] }, { ...outside, chunk });
    expect(text.length).toBeLessThanOrEqual(maxChars);
    return JSON.parse(text);
  }
  return { kept, read };
}

/** Reads a whole result, with the budgets in turn. */
function pagesOf(result, budgets, options = {}) {
  const { read } = shaperOf(result, options);
  let count = 0;
  return readAll((cursor) =>
    read(budgets[count++ % budgets.length], cursor && readCursor(cursor, options.lens ?? {}).from),
  );
}

const text = fc
  .tuple(fc.string({ unit: fc.constantFrom(...'ab \n"\\\0é😀#:-') }), fc.constantFrom(1, 1, 30, 200))
  .map(([piece, times]) => piece.repeat(times));
const key = fc.oneof(fc.string({ maxLength: 6 }), fc.constantFrom('__proto__', '0', 'cursor'));
const { value: json } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, fc.oneof(text, fc.integer(), fc.constant(null)), tie('list'), tie('object')),
  list: fc.array(tie('value'), { maxLength: 5 }),
  object: fc.dictionary(key, tie('value'), { maxKeys: 5, noNullPrototype: true }),
}));
const budgets = fc.array(fc.integer({ min: 500, max: 4_000 }), { minLength: 1, maxLength: 3 });

test('the pages joined equal the whole, whatever the budgets', async () => {
  await fc.assert(
    fc.asyncProperty(json, json, budgets, async (body, other, sizes) => {
      const pages = await pagesOf({ other, body, status: 200 }, sizes);
      expect(joinPages(pages)).toEqual({ success: true, other, body, status: 200 });
      expect(pages.map((page) => page.truncated ?? false)).toEqual(pages.map((_, i) => i < pages.length - 1));
    }),
  );
});

test('each page of YAML parses, and joined they equal the whole', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(json, { maxLength: 3 }), budgets, async (body, sizes) => {
      const pages = await pagesOf({ body }, sizes, { lens: { format: 'yaml' } });
      expect(joinPages(pages.map((page) => ({ ...page, body: parseYaml(page.body) }))).body).toEqual(body);
    }),
    { numRuns: 60 },
  );
});

test('a list pages by whole items, with the small fields beside it on the first page', async () => {
  const devices = Array.from({ length: 200 }, (_, i) => ({ name: `device-${i}`, os: 'linux'.repeat(i % 40) }));
  const pages = await pagesOf({ devices, summary: { total: 200 } }, [2_000]);
  expect(pages[0]).toMatchObject({
    summary: { total: 200 },
    remaining: `${200 - pages[0].devices.length} of 200 items`,
  });
  expect(pages.flatMap((page) => page.devices)).toEqual(devices);
});

test('text pages by characters, and never inside one', async () => {
  const note = '😀'.repeat(3_000);
  const pieces = (await pagesOf({ files: { note } }, [501, 502])).map((page) => page.files.note);
  expect(pieces.filter((piece) => !piece.isWellFormed())).toEqual([]);
  expect(pieces.join('')).toBe(note);
});

test('a key that no page can hold is refused by name', async () => {
  const result = { status: 200, body: { ['k'.repeat(900)]: 1 } };
  await expect(pagesOf(result, [500])).rejects.toMatchObject({
    code: 'too_large',
    hint: expect.stringMatching(/max_chars/),
  });
  expect(joinPages(await pagesOf(result, [500, 2_000]))).toMatchObject(result);
});

test('a position that the result does not have is refused', async () => {
  const { read } = shaperOf({ a: [1, 'x'.repeat(900)] });
  await read(500);
  for (const from of [[1], [0, 1], [0, 0, 2], [0, 0, 0, 0], [0, 0, 1, 900], [0, 0, 1, 0, 0]]) {
    await expect(read(500, from)).rejects.toThrow(/cursor/);
  }
});

test('a page read through the index is the page that the whole gives', async () => {
  const blownUp = fc.tuple(json, fc.constantFrom('list', 'object', 'text', 'as it is')).map(([value, how]) => {
    const items = Array(Math.ceil(140_000 / (JSON.stringify(value).length + 1))).fill(value);
    if (how === 'object') return Object.fromEntries(items.slice(0, 20_000).map((item, i) => [`k${i}`, item]));
    return { list: items, text: `${JSON.stringify(items)}😀`, 'as it is': value }[how];
  });
  await fc.assert(
    fc.asyncProperty(blownUp, blownUp, fc.integer({ min: 60_000, max: 120_000 }), async (a, b, size) => {
      const body = [{ a, small: 1, deeper: [b, 'é😀'.repeat(90_000)] }, 2];
      const { read, kept } = shaperOf({ body });
      const pages = await readAll(async (cursor) => {
        const from = cursor && readCursor(cursor, {}).from;
        const page = await read(size, from);
        if (from) expect(JSON.stringify(page)).toBe(JSON.stringify(await read(size, from, { indexed: false })));
        return page;
      });
      expect([Boolean(kept.index), joinPages(pages).body]).toEqual([true, body]);
    }),
    { numRuns: 6 },
  );
});

test('a page from the middle of 5 MB reads a few blocks of it', async () => {
  const { read, kept } = shaperOf({ body: Array.from({ length: 50_000 }, (_, n) => ({ n, text: 'x'.repeat(80) })) });
  await read(24_000);
  expect(await read(24_000, [0, 0, 30_000])).toMatchObject({ continues: 'body', body: { 0: { n: 30_000 } } });
  expect([kept.blocks.length > 30, kept.chunksRead <= 4]).toEqual([true, true]);
});

test('a stream keeps its head and tail, and the cursor gives exactly its middle', async () => {
  const streams = ['stdout', 'stderr'];
  const longer = fc.tuple(text, text, text).map((pieces) => pieces.join(''));
  await fc.assert(
    fc.asyncProperty(longer, longer, fc.integer({ min: 2_000, max: 6_000 }), async (stdout, stderr, size) => {
      const [first, ...rest] = await pagesOf({ stdout, stderr, exitCode: 3 }, [size], { streams });
      const middles = joinPages(rest);
      const restored = streams.map((name) => first[name].replace(MARKER, () => middles[name]));
      expect([...restored, first.exitCode]).toEqual([stdout, stderr, 3]);
    }),
  );
});

test('every host of a fan-out shows both ends of its output on the first page', async () => {
  const output = (i) => `start-${i} ${'x'.repeat(i === 0 ? 1 : 9_000)} end-${i}`;
  const results = Array.from({ length: 20 }, (_, i) => ({ hostname: `h${i}`, stdout: output(i), exitCode: 0 }));
  const [first, ...rest] = await pagesOf({ results }, [24_000], { streams: ['stdout'] });
  const middles = new Map(joinPages(rest).results.map(({ hostname, stdout }) => [hostname, stdout]));
  expect(
    content(first).results.map((one) => ({ ...one, stdout: one.stdout.replace(MARKER, middles.get(one.hostname)) })),
  ).toEqual(results);
  for (const [i, { stdout }] of first.results.entries())
    expect(stdout).toMatch(new RegExp(`^start-${i} .* end-${i}$`, 's'));
});
