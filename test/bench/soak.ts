// Mixed calls over all six tools at a steady rate, while the server's memory, sockets and database connections are
// sampled. Exits with 1 unless they stay flat and every call ends as it should. Linux only: it reads /proc.
//   npm run soak -- --minutes 10 --rate 20
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { startMix } from './soak-mix.ts';

const [PERIODS, SAMPLES_PER_PERIOD, MAX_UNDER_WAY] = [12, 10, 64];
/** Caches, pools and the heap fill during the first third, which is not judged. */
const THIRD = PERIODS / 3;
/** How far the last third's median may lie above the middle third's. */
const SLACK = {
  'resident MB': (before) => before * 0.1,
  'heap MB': (before) => before * 0.1,
  sockets: (before) => 6 + before * 0.1,
  'other files': () => 4,
  'db connections': () => 3,
};

const sleepUntil = (time) => sleep(Math.max(0, time - Date.now()));

const options = { minutes: { type: 'string', default: '10' }, rate: { type: 'string', default: '20' } };
const { minutes, rate } = z
  .object({ minutes: z.coerce.number().min(0.5).max(1_440), rate: z.coerce.number().min(1).max(500) })
  .parse(parseArgs({ options }).values);

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

function openFiles(pid) {
  return readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      // It was closed since the listing.
      return [];
    }
  });
}

async function sample({ reacher, metrics }) {
  const files = openFiles(reacher.pid);
  const sockets = files.filter((name) => name.startsWith('socket:')).length;
  const [{ count }] = await reacher.sql(`select count(*)::int from pg_stat_activity
    where datname = current_database() and backend_type = 'client backend' and pid <> pg_backend_pid()`);
  return {
    'resident MB': /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${reacher.pid}/status`, 'utf8'))[1] / 1024,
    'heap MB': /^nodejs_heap_size_used_bytes (\d+)/m.exec(await metrics())[1] / 2 ** 20,
    sockets,
    'other files': files.length - sockets,
    'db connections': count,
  };
}

/** Each period starts with a full collection, so the heap's floor is what is really held. */
function level(samples, name) {
  const values = samples.map((it) => it[name]);
  return Math.round(name === 'heap MB' ? Math.min(...values) : median(values));
}

async function drive({ calls }, tally, signal) {
  const underWay = new Set();
  for (let n = 0, due = Date.now(); !signal.aborted; n++) {
    await sleepUntil(due);
    // A server that falls behind is not sent a burst to catch up.
    due = Math.max(due + 1000 / rate, Date.now());
    if (underWay.size >= MAX_UNDER_WAY) await Promise.race(underWay);
    const call = calls[n % calls.length](n)
      ?.catch((error) => tally.failures.push(error.message))
      .finally(() => {
        tally.calls++;
        underWay.delete(call);
      });
    if (call) underWay.add(call);
  }
  await Promise.all(underWay);
}

const cleanUp = [];
try {
  const mix = await startMix(cleanUp);
  const [tally, periods, names] = [{ calls: 0, failures: [] }, [], Object.keys(SLACK)];
  const print = (cells) => console.log(cells.map((cell) => String(cell).padStart(15)).join(''));
  const [startedAt, ms] = [Date.now(), minutes * 60_000];
  // The calls go on for as long as the sampling does: an idle server is always flat.
  const sampled = new AbortController();
  const driving = drive(mix, tally, sampled.signal);
  cleanUp.push(() => sampled.abort());

  print(['seconds', 'calls', 'failures', ...names]);
  for (let period = 0; period < PERIODS; period++) {
    const samples = [];
    while (samples.length < SAMPLES_PER_PERIOD) {
      await sleepUntil(startedAt + ((period + (samples.length + 1) / SAMPLES_PER_PERIOD) / PERIODS) * ms);
      if (samples.length === 0) mix.collectGarbage();
      samples.push(await sample(mix));
    }
    periods.push(samples);
    const seconds = Math.round((Date.now() - startedAt) / 1000);
    print([seconds, tally.calls, tally.failures.length, ...names.map((name) => level(samples, name))]);
  }
  sampled.abort();
  await driving;

  console.log();
  for (const name of names) {
    const [before, after] = [THIRD, 2 * THIRD].map((from) => level(periods.slice(from, from + THIRD).flat(), name));
    const flat = after - before <= SLACK[name](before);
    console.log(`${name}: ${before} in the middle third, ${after} in the last: ${flat ? 'flat' : 'GROWING'}`);
    if (!flat) process.exitCode = 1;
  }
  for (const failure of [...new Set(tally.failures)].slice(0, 10)) console.log(`Failed: ${failure}`);
  if (tally.failures.length > 0) process.exitCode = 1;
} finally {
  for (const step of cleanUp.reverse()) await step();
}
