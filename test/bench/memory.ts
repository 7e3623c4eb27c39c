// The server's peak memory and longest stall while members do their worst, under a cap of 1 GB where one can be set.
// Linux only. For some of the cases, after a build: npx tsx test/bench/memory.ts PATTERN
import { existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startPostgres } from '../support/postgres.ts';
import { postgresSettings, startReacher } from '../support/reacher.ts';
import { startSshd } from '../support/sshd.ts';
import { createVisitor } from '../support/visitor.ts';
import { NODE_OPTIONS } from './load.ts';
import { LOADS, startApi, times } from './memory-loads.ts';
import { peaksDuring, statusMb } from './resident.ts';

const MB = 2 ** 20;
const NOTE = 'Some Words ✓ '.repeat(60_000);

/** Moves a process into a new cgroup below our own. What it holds already is not charged there, so that is deducted. */
function cap(pid) {
  const own = readFileSync('/proc/self/cgroup', 'utf8');
  const v1 = /:memory:(.*)/.exec(own)?.[1];
  const dir = join('/sys/fs/cgroup', v1 ? join('memory', v1) : /^0::(.*)/m.exec(own)[1], `reacher-bench-${pid}`);
  const remove = () => existsSync(dir) && rmdirSync(dir);
  try {
    mkdirSync(dir);
    writeFileSync(join(dir, v1 ? 'memory.limit_in_bytes' : 'memory.max'), String((1024 - statusMb(pid, 'VmRSS')) * MB));
    writeFileSync(join(dir, 'cgroup.procs'), String(pid));
    return remove;
  } catch {
    remove();
    return undefined;
  }
}

async function membersOf(reacher, withNotes) {
  await reacher.api('POST', '/connections', { name: 'api', origin: api.origin });
  await reacher.api('PUT', '/credentials/api', { shared: true, secret: 'a-token-to-scrub-0123456789' });
  await reacher.rule('allow', { everyone: true, connection: 'api' });
  const members = await times(6, (i) => reacher.member(`member${i}@example.com`));
  await sshd.register(reacher, 'host', members);
  await reacher.rule('allow', { everyone: true, host: '*' });
  for (const member of members) {
    for (let n = 0; withNotes && n < 5; n++) {
      const { error } = await member.call('gist_kb', { action: 'create', title: `Note ${n}`, content: NOTE });
      if (error) throw new Error(error);
    }
  }
  return members.map((member) => {
    // A request that is refused whole gets no result, but an HTTP status.
    const call = (...args) => member.call(...args).catch(({ message }) => ({ code: message.slice(0, 3) }));
    const get = (path, args) => call('fetch_external', { url: api.origin + path, ...args });
    return { call, get, signIn: async () => void (await createVisitor(reacher.url).signIn(member.email)) };
  });
}

async function measure(name, work) {
  const isEmbedded = name.startsWith('embedded');
  const store = !isEmbedded && (await postgresSettings(cluster.url));
  const env = {
    ...store,
    NODE_OPTIONS,
    REACHER_METRICS_TOKEN: 'm'.repeat(32),
  };
  const reacher = await startReacher({ env, store: 'embedded' });
  const uncap = !isEmbedded && cap(reacher.pid);
  try {
    const members = await membersOf(reacher, name.includes('everything'));
    // Reading the metrics starts their record of delays afresh.
    const headers = { authorization: `Bearer ${env.REACHER_METRICS_TOKEN}` };
    const stallMs = async () =>
      Math.round(
        /^nodejs_eventloop_lag_max_seconds (.*)/m.exec(
          await (await fetch(`${reacher.url}/metrics`, { headers })).text(),
        )[1] * 1000,
      );
    await sleep(isEmbedded ? 8_000 : 0);
    await stallMs();
    const start = performance.now();
    const { result, peak, server, workers, added } = await peaksDuring(reacher.pid, () => work(members));
    const results = [result].flat(Infinity).filter(Boolean);
    const codes = results.map(({ code, note }) => code ?? (/shown as/.test(note) ? 'as text' : 'ok'));
    return {
      capped: Boolean(uncap),
      'peak MB': peak,
      'added MB': added,
      'the server alone': server,
      'its workers': workers,
      'longest stall, ms': await stallMs(),
      seconds: Math.round((performance.now() - start) / 100) / 10,
      results: [...new Set(codes)].map((code) => `${codes.filter((it) => it === code).length} ${code}`).join(', '),
    };
  } finally {
    await reacher.stop();
    if (uncap) uncap();
  }
}

const [cluster, api, sshd] = await Promise.all([startPostgres(), startApi(), startSshd()]);
try {
  for (const [name, work] of Object.entries(LOADS)) {
    if (name.match(process.argv[2] ?? '')) console.log(name, JSON.stringify(await measure(name, work)));
  }
} finally {
  api.stop();
  await sshd.stop();
  cluster.remove();
}
