// What the benchmarks of fetch_external share: a team, its peers, and a load on each in turn. Runs on Linux.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Pool } from 'undici';
import { registerClient } from '../support/oauth.ts';
import { OWNER, postgresSettings, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

export const AT_ONCE = 32;
const [ROUNDS, ROUND_MS, WARM_UP_MS] = [7, 1_500, 8_000];
// As in the Dockerfile.
export const NODE_OPTIONS = '--max-semi-space-size=16';

/** The steps to take at the end, last first. */
export const cleanUp = [];
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const megabytes = (pid) => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

/** The processor time of all of a process's threads so far. */
export function cpuMs(pid) {
  const nanoseconds = (thread) => Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanoseconds(thread), 0) / 1e6;
}

export async function startPeer(name) {
  const child = spawn(process.execPath, [
    ...process.execArgv,
    fileURLToPath(new URL('peers.ts', import.meta.url)),
    name,
  ]);
  cleanUp.push(() => child.kill());
  return { url: `http://127.0.0.1:${Number(String(await once(child.stdout, 'data')))}`, pid: child.pid };
}

/** Sends one request, and fails unless its reply holds the upstream's data. */
export function sender(origin, request) {
  const pool = new Pool(origin, { connections: AT_ONCE, keepAliveTimeout: 60_000 });
  cleanUp.push(() => pool.destroy());
  return async () => {
    const text = await (await pool.request(request)).body.text();
    if (!text.includes('number 11')) throw new Error(text);
  };
}

export function mcpSender(origin, upstream, token) {
  const params = { name: 'fetch_external', arguments: { url: `${upstream.url}/items` } };
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
  return sender(origin, { method: 'POST', path: '/mcp', headers, body });
}

export async function startTeam(postgres, upstream) {
  const reacher = await startReacher({
    env: { ...(await postgresSettings(postgres.url)), REACHER_RATE_LIMIT: '10000000', NODE_OPTIONS },
  });
  cleanUp.push(reacher.stop);
  const visitor = createVisitor(reacher.url);
  await visitor.join(reacher.ownerLink);
  const { access_token } = await (await registerClient(reacher.url)).connect(visitor);
  await reacher.api('POST', '/connections', { name: 'api', origin: upstream.url });
  await reacher.api('PUT', '/credentials/api', { member: OWNER, secret: 'tok_4f9a1c7e2b8d6035a1c7e2b8d6035f9a' });
  await reacher.rule('allow', { everyone: true, connection: 'api', methods: ['GET'] });
  await reacher.rule('ask', { everyone: true, connection: 'api' });
  await reacher.rule('deny', { everyone: true, connection: 'api', path: '/admin/**' });
  return { ...reacher, send: mcpSender(reacher.url, upstream, access_token) };
}

async function load({ send, pid }, atOnce, ms) {
  const times = [];
  const [start, cpu] = [performance.now(), cpuMs(pid)];
  async function loop() {
    for (let now = performance.now(); now - start < ms; now = performance.now()) {
      await send();
      times.push(performance.now() - now);
    }
  }
  await Promise.all(Array.from({ length: atOnce }, loop));
  const rate = (times.length * 1000) / (performance.now() - start);
  return { rate, ms: median(times), cpu: (cpuMs(pid) - cpu) / times.length, mb: megabytes(pid) };
}

/** The contenders take turns. Prints and returns each one's figures, which are the medians of its rounds. */
export async function race(contenders) {
  const all = Object.entries(contenders).map(([name, contender]) => ({ name, contender, busy: [], alone: [] }));
  for (const { contender } of all) await load(contender, AT_ONCE, WARM_UP_MS);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { contender, busy, alone } of all) {
      busy.push(await load(contender, AT_ONCE, ROUND_MS));
      alone.push(await load(contender, 1, ROUND_MS / 2));
    }
  }
  const of = (rounds, figure) => median(rounds.map((round) => round[figure]));
  const figures = all.map(({ name, busy, alone }) => {
    const mb = Math.max(...busy.map((round) => round.mb));
    return { name, rate: of(busy, 'rate'), cpu: of(busy, 'cpu'), ms: of(alone, 'ms'), mb };
  });
  console.table(
    figures.map(({ name, rate, cpu, ms }) => ({
      name,
      [`calls/s, ${AT_ONCE} at once`]: Math.round(rate),
      'its CPU ms a call': Number(cpu.toFixed(2)),
      'median ms, one at a time': Number(ms.toFixed(2)),
    })),
  );
  return figures;
}

export function printTargets(targets) {
  console.table(
    targets.map(([measure, value, sign, target]) => ({
      measure,
      value: Number(value.toFixed(2)),
      target: `${sign} ${target}`,
      met: sign === '>=' ? value >= target : value <= target,
    })),
  );
}
