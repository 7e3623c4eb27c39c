// The first page of each audit filter in a large log, as a ratio to the same search at a thousand rows, and what the
// indexes for searching add to an insert. Usage: npx tsx test/bench/audit.ts [rows, default 1000000]
import { randomBytes, randomUUID } from 'node:crypto';
import { searchAudit } from '../../server/store/audit/search.ts';
import { listUnfinished } from '../../server/store/audit/unfinished.ts';
import { verifyChains } from '../../server/store/audit/verify.ts';
import { createAuditWriter } from '../../server/store/audit/writer.ts';
import { DAY, openStore } from '../store/audit/log.ts';
import { createDatabase, sql, startPostgres } from '../support/postgres.ts';

const LARGE = Number(process.argv[2] ?? 1_000_000);
if (!(LARGE >= 1_000 && LARGE <= 10_000_000)) throw new Error('Give a number of rows from 1000 to 10000000');
const PAGE = 50;
const SPAN = 90 * DAY;
const now = Date.now();
const key = randomBytes(32);

// Each rare value is in sixty of the oldest calls only, the worst place for a search that starts at the newest.
const FILTERS = {
  none: {},
  'member, common': { member: 'member3@example.com' },
  'member, rare': { member: 'rare@example.com' },
  'action, rare': { action: 'gist_kb' },
  'target, common': { target: 'prod' },
  'target, rare': { target: 'attic' },
  'target, long retired': { target: 'legacy' },
  'verdict, rare': { verdict: 'ask' },
  'outcome, common': { outcome: 'ok' },
  'outcome, 1 in 7': { outcome: 'failed' },
  'outcome, rare': { outcome: 'crashed' },
  'outcome, absent': { outcome: 'dry_run' },
  'outcome unknown': { outcome: 'unknown' },
  'kind, absent': { kind: 'signin' },
  'time range': { since: new Date(now - 60 * DAY), until: new Date(now - 45 * DAY) },
  'text, common': { text: 'systemctl status' },
  'text, rare': { text: 'needle' },
  'text, absent': { text: 'nowhere' },
  'target and time': { target: 'prod', since: new Date(now - 60 * DAY), until: new Date(now - 30 * DAY) },
};

function rowsOfCall(n, calls) {
  const rare = n < 60;
  const host = rare ? 'attic' : `${n % 2 ? 'prod' : n < calls / 2 ? 'legacy' : 'staging'}-${n % 40}`;
  const command = rare ? 'grep needle haystack' : `systemctl status unit${n % 500} --lines ${n % 97}`;
  const both = {
    at: new Date(now - SPAN + (n / calls) * SPAN),
    action: rare ? 'gist_kb' : 'ssh_exec',
    callId: randomUUID(),
    member: rare ? 'rare@example.com' : `member${n % 5}@example.com`,
  };
  const detail = { input: { host, command }, action: { kind: 'ssh', host, login: 'app', command } };
  const judged = { verdict: rare ? 'ask' : 'allow', rule: 'Everyone may run commands on any host' };
  return [
    { ...both, ...judged, kind: 'call', client: 'Claude', target: host, detail },
    { ...both, kind: 'outcome', outcome: rare ? 'crashed' : n % 7 ? 'ok' : 'failed', durationMs: 9, detail: {} },
  ].slice(0, n >= 60 && n < 120 ? 1 : 2);
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function filled(cluster, rows, preparation = 'select') {
  const store = await openStore(await createDatabase(cluster.url));
  await sql(store.url, preparation);
  const writer = createAuditWriter(store.db, key);
  const calls = Math.floor(rows / 2);
  const ms = await timed(async () => {
    for (let first = 0; first < calls; first += 16) {
      const batch = Array.from({ length: Math.min(16, calls - first) }, (_, n) => rowsOfCall(first + n, calls));
      await Promise.all(batch.flat().map(writer.append));
    }
  });
  // As a running server does every five minutes.
  while (await listUnfinished(store.db));
  await sql(store.url, 'vacuum analyze');
  return { ...store, ms };
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const round = (value) => Number(value.toFixed(2));

const cluster = await startPostgres({ durable: true });
const stores = [];
try {
  stores.push(await filled(cluster, 1_000), await filled(cluster, LARGE));
  const table = {};
  for (const [name, filter] of Object.entries(FILTERS)) {
    const times = [[], []];
    for (let run = 0; run < 9; run++) {
      for (const [index, { db }] of stores.entries())
        times[index].push(await timed(() => searchAudit(db, filter, PAGE)));
    }
    const [small, large] = times.map(median);
    const found = await Promise.all(stores.map(async ({ db }) => (await searchAudit(db, filter, PAGE)).length));
    table[name] = {
      found: found.join(', '),
      'ms at 1000': round(small),
      [`ms at ${LARGE}`]: round(large),
      ratio: round(large / small),
    };
  }
  console.table(table);

  const forSearching = ['time', 'member', 'action', 'kind', 'verdict', 'outcome', 'word'].map((it) => `audit_by_${it}`);
  const rows = Math.min(LARGE, 20_000);
  const [indexed, bare] = [await filled(cluster, rows), await filled(cluster, rows, `drop index ${forSearching}`)];
  stores.push(indexed, bare);
  const added = ((indexed.ms - bare.ms) * 2_000) / rows;
  console.log(
    `Writing, with the indexes for searching to without: ${round(indexed.ms / bare.ms)} (${round(added)} µs a call)`,
  );

  let verification;
  const ms = await timed(async () => {
    verification = await verifyChains(stores[1].db, key);
  });
  console.log(`Verifying, to writing: ${round(ms / stores[1].ms)} (${verification.ok ? 'intact' : 'BROKEN'})`);
} finally {
  await Promise.all(stores.map((store) => store.close()));
  cluster.remove();
}
