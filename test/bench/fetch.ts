// fetch_external with OAuth, rules, scrubbing and the durable audit, beside its 1 KB upstream called directly and a
// plain SDK proxy. The contenders take turns, and each figure is the median of its rounds. Runs on Linux.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Pool } from 'undici';
import { registerClient } from '../support/oauth.ts';
import { startPostgres } from '../support/postgres.ts';
import { OWNER, postgresSettings, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

const [ROUNDS, ROUND_MS, WARM_UP_MS, AT_ONCE] = [7, 1_500, 6_000, 32];
// As in the Dockerfile.
const NODE_OPTIONS = '--max-semi-space-size=8';
const FILL = `
  insert into members (email, role) select 'member' || n || '@example.com', 'member' from generate_series(1, 999) n;
  insert into rules (effect, member_id, target, admin_approval)
    select 'allow', id, jsonb_build_object('kind', 'connection', 'connection', 'api', 'path', '/other/' || n || '/**'), false
    from members, generate_series(1, 10) n;
  insert into audit (chain, seq, at, kind, action, call_id, member, target, verdict, detail, words, hash)
    select 'filler', n, now() - (1000000 - n) * interval '5 seconds', 'call', 'fetch_external', gen_random_uuid(),
      'member' || n % 999 || '@example.com', 'api', 'allow', repeat(md5(n::text), 8), 'api get item' || n % 5000, md5(n::text)
    from generate_series(1, 1000000) n;`;

const cleanUp = [];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const megabytes = (pid) => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

async function startPeer(name) {
  const child = spawn(process.execPath, [
    ...process.execArgv,
    fileURLToPath(new URL('peers.ts', import.meta.url)),
    name,
  ]);
  cleanUp.push(() => child.kill());
  return `http://127.0.0.1:${Number(String(await once(child.stdout, 'data')))}`;
}

/** Sends one request, and fails unless its reply holds the upstream's data. */
function sender(origin, request) {
  const pool = new Pool(origin, { connections: AT_ONCE, keepAliveTimeout: 60_000 });
  cleanUp.push(() => pool.destroy());
  return async () => {
    const text = await (await pool.request(request)).body.text();
    if (!text.includes('number 11')) throw new Error(text);
  };
}

function mcpSender(origin, upstream, token) {
  const params = { name: 'fetch_external', arguments: { url: `${upstream}/items` } };
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  return sender(origin, {
    method: 'POST',
    path: '/mcp',
    headers,
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
  });
}

async function startTeam(postgres, upstream) {
  const reacher = await startReacher({
    env: { ...(await postgresSettings(postgres.url)), REACHER_RATE_LIMIT: '10000000', NODE_OPTIONS },
  });
  cleanUp.push(reacher.stop);
  const visitor = createVisitor(reacher.url);
  await visitor.join(reacher.ownerLink);
  const { access_token } = await (await registerClient(reacher.url)).connect(visitor);
  await reacher.api('POST', '/connections', { name: 'api', origin: upstream });
  await reacher.api('PUT', '/credentials/api', { member: OWNER, secret: 'tok_4f9a1c7e2b8d6035a1c7e2b8d6035f9a' });
  await reacher.rule('allow', { everyone: true, connection: 'api', methods: ['GET'] });
  await reacher.rule('ask', { everyone: true, connection: 'api' });
  await reacher.rule('deny', { everyone: true, connection: 'api', path: '/admin/**' });
  return { ...reacher, send: mcpSender(reacher.url, upstream, access_token) };
}

async function load(send, atOnce, ms) {
  const times = [];
  const start = performance.now();
  async function loop() {
    for (let now = performance.now(); now - start < ms; now = performance.now()) {
      await send();
      times.push(performance.now() - now);
    }
  }
  await Promise.all(Array.from({ length: atOnce }, loop));
  return { rate: (times.length * 1000) / (performance.now() - start), ms: median(times) };
}

try {
  const postgres = await startPostgres({ durable: true });
  cleanUp.push(postgres.remove);
  const upstream = await startPeer('upstream');
  const [empty, full] = [await startTeam(postgres, upstream), await startTeam(postgres, upstream)];
  const memory = { idle: megabytes(empty.pid), loaded: 0 };
  for (const statement of [FILL, 'vacuum analyze', 'checkpoint']) await full.sql(statement);

  const contenders = Object.entries({
    direct: sender(upstream, { method: 'GET', path: '/items' }),
    baseline: mcpSender(await startPeer('baseline'), upstream, 'unused'),
    reacher: empty.send,
    'reacher, full store': full.send,
  }).map(([name, send]) => ({ name, send, rates: [], times: [] }));
  for (const { send } of contenders) await load(send, AT_ONCE, WARM_UP_MS);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { send, rates, times } of contenders) {
      rates.push((await load(send, AT_ONCE, ROUND_MS)).rate);
      memory.loaded = Math.max(memory.loaded, megabytes(empty.pid));
      times.push((await load(send, 1, ROUND_MS / 2)).ms);
    }
  }

  const figures = contenders.map(({ name, rates, times }) => ({ name, rate: median(rates), ms: median(times) }));
  console.table(
    figures.map(({ name, rate, ms }) => ({
      name,
      [`calls/s, ${AT_ONCE} at once`]: Math.round(rate),
      'median ms, one at a time': Number(ms.toFixed(3)),
    })),
  );
  const [direct, baseline, ours, filled] = figures;
  const targets = [
    ['calls/s, to the baseline', ours.rate / baseline.rate, '>=', 3],
    ['calls/s, % of the upstream', (ours.rate / direct.rate) * 100, '>=', 3.5],
    ['median, to the baseline', ours.ms / baseline.ms, '<=', 1],
    ['median, to the direct call', ours.ms / direct.ms, '<=', 5],
    ['full store: calls/s, to empty', filled.rate / ours.rate, '>=', 0.9],
    ['full store: median, to empty', filled.ms / ours.ms, '<=', 1.1],
    ['MB idle', memory.idle, '<=', 150],
    [`MB at ${AT_ONCE} at once`, memory.loaded, '<=', 300],
  ];
  console.table(
    targets.map(([measure, value, sign, target]) => ({
      measure,
      value: Number(value.toFixed(2)),
      target: `${sign} ${target}`,
      met: sign === '>=' ? value >= target : value <= target,
    })),
  );
} finally {
  for (const step of cleanUp.reverse()) await step();
}
