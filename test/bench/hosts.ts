// How the server's processor time for the calls that look at every host grows from 500 hosts to 5,000. Each host has
// an allow by name, and for every ten there is a rule by tag, one by glob, and a deny of a command on all of them.
import { startPostgres } from '../support/postgres.ts';
import { postgresSettings, startReacher } from '../support/reacher.ts';
import { cleanUp, cpuMs, median } from './load.ts';

const ROUNDS = 21;
const rules = (effect, target, count) => `
  insert into rules (effect, target, admin_approval)
    select '${effect}', jsonb_build_object('kind', 'host', ${target}), false from generate_series(1, ${count}) n;`;
const fill = (hosts) => `
  insert into hosts (name, address, port, login, os, tags)
    select 'h' || n, 'h' || n || '.example.com', 22, 'app', 'posix', array['t' || n / 10] from generate_series(1, ${hosts}) n;
  ${rules('allow', `'host', 'h' || n`, hosts)}
  ${rules('ask', `'host', 'tag:t' || n`, hosts / 10)}
  ${rules('deny', `'host', 'old' || n || '-*'`, hosts / 10)}
  ${rules('deny', `'host', '*', 'command', 'tool' || n`, hosts / 10)}`;

/** Each request, and what its reply must hold. */
const REQUESTS = {
  'tools/list': ['tools/list', {}, 'Your hosts: h1'],
  tailscale_status: ['tools/call', { name: 'tailscale_status', arguments: {} }, 'h1.example.com'],
  'a mistyped host': ['tools/call', { name: 'ssh_exec', arguments: { hostname: 'hh1', command: 'true' } }, 'You may: '],
};

async function startTeam(postgres, hosts) {
  const reacher = await startReacher({ env: await postgresSettings(postgres.url) });
  cleanUp.push(reacher.stop);
  const { token } = await reacher.member('member@example.com');
  await reacher.sql(fill(hosts));
  return async ([method, params, expected]) => {
    const before = cpuMs(reacher.pid);
    const headers = { accept: 'application/json, text/event-stream' };
    const text = await (await reacher.rpc(token, method, params, { headers })).text();
    if (!text.includes(expected)) throw new Error(text.slice(0, 2_000));
    return cpuMs(reacher.pid) - before;
  };
}

try {
  const postgres = await startPostgres();
  cleanUp.push(postgres.remove);
  const teams = [await startTeam(postgres, 500), await startTeam(postgres, 5_000)];
  const table = {};
  for (const [name, request] of Object.entries(REQUESTS)) {
    const times = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, cpuOf] of teams.entries()) times[index].push(await cpuOf(request));
    }
    const [small, large] = times.map(median);
    table[name] = { '500, ms': small.toFixed(1), '5,000, ms': large.toFixed(1), ratio: (large / small).toFixed(1) };
  }
  console.table(table);
} finally {
  for (const step of cleanUp.reverse()) await step();
}
