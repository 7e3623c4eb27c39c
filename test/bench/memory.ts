// The server's peak memory and longest stall while members do their worst, under a cap of 1 GB where one can be set.
// Linux only. For some of the cases, after a build: npx tsx test/bench/memory.ts PATTERN
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { pullRequest } from '../calls/shape/support.ts';
import { startPostgres } from '../support/postgres.ts';
import { postgresSettings, startReacher } from '../support/reacher.ts';

const MB = 2 ** 20;
const filled = (piece, megabytes, between = '') =>
  Array(Math.floor((megabytes * MB) / (piece.length + between.length)))
    .fill(piece)
    .join(between);
const paragraph = `<p>${'Some words to read. '.repeat(40)}<a href="/a">A link</a> and <b>emphasis</b>.</p>`;
const BODIES = {
  '/json': ['application/json', () => `[${filled(JSON.stringify(pullRequest(1)), 24, ',')}]`],
  '/numbers': ['application/json', () => `[${filled('{"id":1234567890123456789,"price":1.50}', 24, ',')}]`],
  '/html': ['text/html', () => filled(paragraph, 24)],
  '/bytes': ['application/octet-stream', () => randomBytes(24 * MB)],
};
const [made, block] = [{}, randomBytes(MB)];
const api = createServer((request, response) => {
  if (request.method === 'PUT') return request.resume().on('end', () => response.end());
  if (request.url === '/file') return Readable.from(Array(200).fill(block)).pipe(response);
  const [type, make] = BODIES[request.url];
  made[request.url] ??= Buffer.from(make());
  response.writeHead(200, { 'content-type': type }).end(made[request.url]);
});
await new Promise((resolve) => api.listen(0, '127.0.0.1', resolve));
const origin = `http://127.0.0.1:${api.address().port}`;

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, i) => make(i)));
const CASES = {
  '60 fetches of 24 MB of JSON': ([get]) => times(60, () => get('/json')),
  '30 reads of one cursor': async ([get]) => {
    const { cursor } = await get('/json');
    return times(30, () => get('/json', { cursor }));
  },
  'two pages of 24 MB as Markdown': ([get]) => times(2, () => get('/html', { format: 'markdown' })),
  'four members, 60 fetches of all kinds': (members) =>
    times(60, (i) => members[i % 4](Object.keys(BODIES)[(i >> 2) % 4], { format: 'markdown' })),
  'a copy of 200 MB': async ([get]) => {
    const saved = await get('/file', { save: true });
    return [saved, await get('/file', { method: 'PUT', file: saved.file })];
  },
  'embedded store, a download of 24 MB': ([get]) => times(1, () => get('/bytes')),
};

const statusMb = (pid, name) =>
  Math.round(new RegExp(`${name}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024);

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

async function measure(name, work) {
  const isEmbedded = name.startsWith('embedded');
  const env = { ...(!isEmbedded && (await postgresSettings(cluster.url))), REACHER_METRICS_TOKEN: 'm'.repeat(32) };
  const reacher = await startReacher({ env, store: 'embedded' });
  const uncap = !isEmbedded && cap(reacher.pid);
  try {
    await reacher.api('POST', '/connections', { name: 'api', origin });
    await reacher.api('PUT', '/credentials/api', { shared: true, secret: 'a-token-to-scrub-0123456789' });
    await reacher.rule('allow', { everyone: true, connection: 'api' });
    const members = await times(4, async (i) => {
      const { call } = await reacher.member(`member${i}@example.com`);
      return (path, args) => call('fetch_external', { url: origin + path, ...args });
    });
    // Reading the metrics starts their record of delays afresh, as this write does the kernel's record of the peak.
    const headers = { authorization: `Bearer ${env.REACHER_METRICS_TOKEN}` };
    const stallMs = async () =>
      Math.round(
        /^nodejs_eventloop_lag_max_seconds (.*)/m.exec(
          await (await fetch(`${reacher.url}/metrics`, { headers })).text(),
        )[1] * 1000,
      );
    await sleep(isEmbedded ? 8_000 : 0);
    await stallMs();
    writeFileSync(`/proc/${reacher.pid}/clear_refs`, '5');
    const [idle, start] = [statusMb(reacher.pid, 'VmRSS'), performance.now()];
    const codes = (await work(members)).map(({ code = 'ok' }) => code);
    const peak = statusMb(reacher.pid, 'VmHWM');
    return {
      capped: Boolean(uncap),
      'peak MB': peak,
      'added MB': peak - idle,
      'longest stall, ms': await stallMs(),
      seconds: Math.round((performance.now() - start) / 100) / 10,
      results: [...new Set(codes)].map((code) => `${codes.filter((it) => it === code).length} ${code}`).join(', '),
    };
  } finally {
    await reacher.stop();
    if (uncap) uncap();
  }
}

const cluster = await startPostgres();
try {
  for (const [name, work] of Object.entries(CASES)) {
    if (name.match(process.argv[2] ?? '')) console.log(name, JSON.stringify(await measure(name, work)));
  }
} finally {
  api.close();
  api.closeAllConnections();
  cluster.remove();
}
