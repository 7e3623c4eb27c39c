// How time and memory grow from a 1 MB reply to a 10 MB one, and how long small calls wait meanwhile.
// Linux only. For some of the cases, after a build: npx tsx test/bench/replies.ts PART_OF_A_NAME
import { pullRequest } from '../calls/shape/support.ts';
import { startUpstream } from '../support/loopback.ts';
import { startPostgres } from '../support/postgres.ts';
import { OWNER, postgresSettings, startReacher } from '../support/reacher.ts';
import { NODE_OPTIONS } from './load.ts';
import { peaksDuring } from './resident.ts';

const RUNS = 3;
const repeated = (piece, megabytes) => Array(Math.ceil((megabytes * 1e6) / piece.length)).fill(piece);
const list = (item) => (megabytes) => `[${repeated(item, megabytes)}]`;
const pulls = list(JSON.stringify(pullRequest(1)));
const paragraph = `<p>${'Some words to read. '.repeat(40)}<a href="/a">A link</a> and <b>emphasis</b>.</p>`;

const CASES = [
  ['JSON', 'application/json', pulls, {}],
  ['JSON, picked', 'application/json', pulls, { pick: ['number', 'user.login'] }],
  ['JSON as YAML', 'application/json', pulls, { format: 'yaml' }],
  ['long numbers', 'application/json', list('{"id":1234567890123456789,"price":1.50}'), {}],
  ['text', 'text/plain', (megabytes) => repeated(paragraph, megabytes).join('\n'), {}],
  ['HTML as Markdown', 'text/html', (megabytes) => repeated(paragraph, megabytes).join(''), { format: 'markdown' }],
].filter(([name]) => name.includes(process.argv[2] ?? ''));

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

let large;
const api = await startUpstream(({ url }, response) => {
  const { type, body } = url === '/large' ? large : { type: 'application/json', body: '{"ok":true}' };
  response.writeHead(200, { 'content-type': type }).end(body);
});
const cluster = await startPostgres();

/** A new server for each measurement, so that its peak memory is this reply's. */
async function measure(type, body, args) {
  large = { type, body: Buffer.from(body) };
  const env = {
    ...(await postgresSettings(cluster.url)),
    PROXY_ALLOWED_DOMAINS: api.origin,
    FETCH_EXTERNAL_TOKEN_MAP: JSON.stringify({ [api.origin]: 'API_TOKEN' }),
    API_TOKEN: 'a-token-to-scrub-0123456789',
    REACHER_RATE_LIMIT: '1000000',
    NODE_OPTIONS,
  };
  const reacher = await startReacher({ env });
  try {
    const owner = await reacher.member(OWNER);
    async function timed(path, options) {
      const start = performance.now();
      const result = await owner.call('fetch_external', { url: api.origin + path, ...options });
      if (!result.success) throw new Error(result.error);
      return performance.now() - start;
    }
    await timed('/small');
    const [times, waits] = [[], []];
    const { added } = await peaksDuring(reacher.pid, async () => {
      for (let run = 0; run < RUNS; run++) {
        const call = timed('/large', args).then((time) => times.push(time));
        const beside = [];
        const small = async () => {
          while (times.length === run && beside.length < 10_000) beside.push(await timed('/small'));
        };
        await Promise.all([call, small()]);
        waits.push(Math.max(...beside));
      }
    });
    return { ms: median(times), waitMs: median(waits), mb: added };
  } finally {
    await reacher.stop();
  }
}

try {
  const rows = {};
  const ratio = (a, b) => Number((a / b).toFixed(2));
  for (const [name, type, make, args] of CASES) {
    const [one, ten] = [await measure(type, make(1), args), await measure(type, make(10), args)];
    rows[name] = {
      'ms at 10 MB': Math.round(ten.ms),
      'time, 10 MB / 1 MB': ratio(ten.ms, one.ms),
      'added MB at 10 MB': Math.round(ten.mb),
      'memory, 10 MB / 1 MB': ratio(ten.mb, one.mb),
      'slowest small call / large call': ratio(ten.waitMs, ten.ms),
    };
  }
  console.table(rows);
} finally {
  await api.stop();
  await cluster.remove();
}
