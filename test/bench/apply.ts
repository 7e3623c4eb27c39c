// How the time of export and apply grows from 500 hosts to 5,000, each with a pinned key and a rule of its own.
import { createHash } from 'node:crypto';
import { startPostgres } from '../support/postgres.ts';
import { postgresSettings, startReacher } from '../support/reacher.ts';

function teamOf(hosts) {
  const each = (count, line) => Array.from({ length: count }, (_, n) => `  - {${line(n)}}`);
  const keyOf = (n) => `SHA256:${createHash('sha256').update(String(n)).digest('base64').slice(0, 43)}`;
  return [
    'members:',
    ...each(hosts / 10, (n) => `email: m${n}@example.com, groups: [g${n % 20}]`),
    'connections:',
    ...each(hosts / 10, (n) => `name: c${n}, origin: c${n}.example.com`),
    'hosts:',
    ...each(
      hosts,
      (n) => `name: h${n}, address: h${n}.example.com, login: app, tags: [t${n % 50}], key: "${keyOf(n)}"`,
    ),
    'rules:',
    ...each(hosts, (n) => `effect: allow, everyone: true, host: h${n}`),
  ].join('\n');
}

async function measure(hosts) {
  const reacher = await startReacher({ env: await postgresSettings(postgres.url) });
  const seconds = {};
  async function timed(name, ...request) {
    const start = performance.now();
    const reply = await reacher.api(...request);
    seconds[name] = (performance.now() - start) / 1000;
    return reply;
  }
  try {
    await timed('add all', 'POST', '/apply', { yaml: teamOf(hosts) });
    const { yaml } = await timed('export', 'GET', '/export');
    const { differences } = await timed('apply the export', 'POST', '/apply', { yaml, prune: true });
    if (differences.length > 0) throw new Error('Applying the export changed something');
    await timed('prune all', 'POST', '/apply', { yaml: 'hosts: []\nrules: []', prune: true });
    console.log(`${hosts} hosts export as ${Buffer.byteLength(yaml)} bytes`);
    return seconds;
  } finally {
    await reacher.stop();
  }
}

const postgres = await startPostgres();
try {
  const [small, large] = [await measure(500), await measure(5_000)];
  const row = (name) => ({
    '500, s': small[name].toFixed(2),
    '5,000, s': large[name].toFixed(2),
    ratio: (large[name] / small[name]).toFixed(1),
  });
  console.table(Object.fromEntries(Object.keys(small).map((name) => [name, row(name)])));
} finally {
  await postgres.stop();
}
