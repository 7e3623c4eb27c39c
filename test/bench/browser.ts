// Cold start, warm snapshot and memory of a browser session. Linux only.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { browsersOf, browsingMember, daemonOf, processes, startSite } from '../reach/browser/fixtures.ts';
import { startPostgres } from '../support/postgres.ts';
import { postgresSettings, startReacher } from '../support/reacher.ts';

const SESSIONS = 3;
const BURST = 20;
const WARM_UP = 10;
const ROUNDS = 100;
// A model thinks between calls.
const PAUSE_MS = 200;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function timed(work) {
  await sleep(PAUSE_MS);
  const start = performance.now();
  const result = await work();
  if (result.success === false) throw new Error(result.error);
  return performance.now() - start;
}

/** Proportional set size, which counts a shared page once across its sharers. */
function megabytesOf(browser) {
  const daemon = daemonOf(browser);
  const own = processes().filter(({ pid, args }) => pid === daemon || args.includes(browser.dir));
  const kilobytes = own.map(({ pid }) =>
    Number(/Pss:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]),
  );
  return kilobytes.reduce((sum, it) => sum + it, 0) / 1024;
}

/** The same binary on the same daemon and page, without Reacher. */
function binaryAlone(reacher, browser) {
  const variables = readFileSync(`/proc/${daemonOf(browser)}/environ`, 'utf8').split('\0');
  const env = Object.fromEntries(
    variables.filter((it) => it && !it.startsWith('AGENT_BROWSER_DAEMON=')).map((it) => it.split(/=(.*)/s, 2)),
  );
  const cwd = join(browser.dir, 'daemon');
  return () => promisify(execFile)(join(reacher.dir, 'bin', 'agent-browser'), ['snapshot', '-i'], { env, cwd });
}

const rows = Array.from({ length: 30 }, (_, i) => `<p><a href=/${i}>Item ${i}</a> <button>Add ${i}</button>`);
const site = await startSite({ '/': `<title>Shop</title>${rows.join('')}` });
const cluster = await startPostgres({ durable: true });
const reacher = await startReacher({ env: { ...(await postgresSettings(cluster.url)), REACHER_RATE_LIMIT: '100000' } });
try {
  await reacher.rule('allow', { everyone: true, site: site.origin });
  const { browse } = await browsingMember(reacher, 'bench@example.com');
  const cold = [await timed(() => browse(`open ${site.origin}`))];
  const [first] = browsersOf(reacher);
  const memory = [megabytesOf(first)];

  const alone = binaryAlone(reacher, first);
  const pairs = [];
  for (let i = 0; i < WARM_UP + ROUNDS; i++) pairs.push([await timed(() => browse('snapshot -i')), await timed(alone)]);
  const [through, direct] = [0, 1].map((side) => median(pairs.slice(WARM_UP).map((pair) => pair[side])));

  const burst = await timed(() => browse('snapshot -i\n'.repeat(BURST)));

  for (let i = 1; i < SESSIONS; i++) {
    cold.push(await timed(() => browse(`open ${site.origin}`, `session-${i}`)));
    memory.push(browsersOf(reacher).reduce((sum, browser) => sum + megabytesOf(browser), 0));
  }
  console.table({
    'cold open, median ms': median(cold).toFixed(0),
    'warm snapshot through /mcp, median ms': through.toFixed(1),
    'warm snapshot by the binary alone, median ms': direct.toFixed(1),
    'added, ms (target: 15)': (through - direct).toFixed(1),
    'ratio to the binary alone': (through / direct).toFixed(2),
    [`each of ${BURST} snapshots in one call, ms`]: (burst / BURST).toFixed(1),
    'first session, MB': memory[0].toFixed(0),
    'each further session, MB': ((memory.at(-1) - memory[0]) / (SESSIONS - 1)).toFixed(0),
  });
} finally {
  await Promise.all([reacher.stop(), site.stop()]);
  cluster.remove();
}
