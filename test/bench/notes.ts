// A search through /mcp over 10,000 team notes of about 1 KB, as a ratio to the same search over 1,000.
import { deepStrictEqual } from 'node:assert';
import { startPostgres } from '../support/postgres.ts';
import { OWNER, postgresSettings, startReacher } from '../support/reacher.ts';

const RUNS = 21;
const QUERIES = { 'a rare word': 'needle', 'a word in every note': 'deploy', 'three words': 'needle deploy w77x' };
const wordsOf = (n) => Array.from({ length: 150 }, (_, i) => `w${(n * 31 + i * i * 17) % 5_000}x`).join(' ');

const postgres = await startPostgres();
const env = { ...(await postgresSettings(postgres.url)), REACHER_RATE_LIMIT: '1000000' };
const reacher = await startReacher({ env });
try {
  const { call } = await reacher.member(OWNER);
  const kb = (action, args) => call('gist_kb', { action, scope: 'team', ...args });
  let count = 0;
  async function timed(query) {
    const start = performance.now();
    const { matches } = await kb('search', { query });
    return { ms: performance.now() - start, files: matches.map(({ file }) => file) };
  }

  async function measure(size) {
    async function fill() {
      for (let n = count++; n < size; n = count++) {
        const rare = n < 5 ? 'needle '.repeat(n + 1) : '';
        const { success } = await kb('create', { title: `Note ${n}`, content: `deploy ${rare}${wordsOf(n)}` });
        if (!success) throw new Error(`Note ${n} was not stored`);
      }
    }
    await Promise.all([fill(), fill()]);
    count = size;
    const first = await timed('needle');
    const ms = { 'the first, which opens the new notes': first.ms };
    for (const [name, query] of Object.entries(QUERIES)) {
      const runs = [];
      for (let run = 0; run < RUNS; run++) runs.push((await timed(query)).ms);
      ms[name] = runs.sort((a, b) => a - b)[RUNS >> 1];
    }
    await kb('append', { title: 'Note 9', content: 'more' });
    return { files: first.files, ms: { ...ms, 'just after a write': (await timed('needle')).ms } };
  }

  const [small, large] = [await measure(1_000), await measure(10_000)];
  deepStrictEqual(large.files, small.files);
  const row = (a, b) => ({ '1,000 (ms)': +a.toFixed(1), '10,000 (ms)': +b.toFixed(1), ratio: +(b / a).toFixed(1) });
  console.table(Object.fromEntries(Object.keys(small.ms).map((name) => [name, row(small.ms[name], large.ms[name])])));
} finally {
  await reacher.stop();
  await postgres.remove();
}
