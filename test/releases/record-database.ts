// Records a database as a release leaves it in the middle of its work, and its team file, for databases.test.ts.
// After a build: npx tsx test/releases/record-database.ts NAME
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { sendJson, startUpstream } from '../support/loopback.ts';
import { startPostgres } from '../support/postgres.ts';
import { program } from '../support/programs.ts';
import { postgresSettings, startReacher } from '../support/reacher.ts';
import { startSshd } from '../support/sshd.ts';

// An approval is bound to its URL, so the port is fixed. It lies below those that the system hands out.
const PORT = 28_418;
const MEMBER = 'kept@example.com';

const base = fileURLToPath(new URL(`databases/${process.argv[2]}`, import.meta.url));
if (existsSync(`${base}.json`)) throw new Error('A recorded release is never replaced: give a new name');
mkdirSync(dirname(base), { recursive: true });

const rows = Array.from({ length: 2_000 }, (_, id) => ({ id, text: 'a row of a long reply' }));
const api = await startUpstream((_, response) => sendJson(response, rows), undefined, PORT);
const [cluster, sshd] = await Promise.all([startPostgres(), startSshd()]);
const env = { ...(await postgresSettings(cluster.url)), REACHER_APPROVAL_WAIT_SECONDS: '0' };
const reacher = await startReacher({ store: 'postgres', env });
try {
  const team = fileURLToPath(new URL('../team/team.yaml', import.meta.url));
  const applied = await reacher.cli(['apply', team], { env: { BILLING_KEY: 'recorded-credential' } });
  if (applied.code !== 0) throw new Error(applied.stderr);
  const member = await reacher.member(MEMBER, { groups: ['dev'] });
  const { token } = await reacher.api('POST', '/tokens', { member: MEMBER, days: 3650 });
  await reacher.api('PATCH', '/members/dev@example.com', { disabled: true });
  await reacher.api('POST', '/connections', { name: 'github', preset: 'github' });
  await reacher.api('POST', '/connections', { name: 'api', origin: api.origin, auth: 'none' });
  await sshd.register(reacher, 'web', [member]);
  await reacher.rule('allow', { member: MEMBER, host: 'web' });
  await reacher.rule('allow', { group: 'ops', host: 'web-*', login: '*', command: 'git pull', dirs: ['/srv'] });
  await reacher.rule('allow', { everyone: true, connection: 'api', methods: ['GET'] });
  await reacher.rule('ask', { everyone: true, connection: 'api', methods: ['POST'] });
  await reacher.rule('deny', { everyone: true, connection: 'github', path: '/repos/acme/*/keys/**' });
  await reacher.rule('allow', { group: 'dev', site: 'https://*.example.com' });

  const { cursor } = await member.call('fetch_external', { url: api.origin });
  const write = { url: `${api.origin}/orders`, method: 'POST', body: { item: 7 } };
  const approval = new URL((await member.call('fetch_external', write)).approval_url).pathname;
  const start = async (command) => (await member.call('ssh_exec', { hostname: 'web', command, wait: 0 })).job;
  const jobs = {
    ended: await start('sleep 2; echo finished; exit 3'),
    running: await start('sleep 2; echo halfway; sleep 20'),
  };
  await setTimeout(10_000);
  await reacher.cli(['export', `${base}.yaml`]);
  const audit = await reacher.api('GET', '/audit?limit=1000');
  await reacher.kill('SIGKILL');

  const dumper = join(dirname(program('postgres')), 'pg_dump');
  const dump = execFileSync(dumper, ['--inserts', '--no-owner', env.DATABASE_URL], { encoding: 'utf8' });
  // Lines that start with a backslash are for psql.
  writeFileSync(`${base}.sql.gz`, gzipSync(dump.replaceAll(/^\\.*$/gm, '')));
  const facts = { masterKey: env.REACHER_MASTER_KEY, port: PORT, token, cursor, write, approval, jobs };
  writeFileSync(`${base}.json`, JSON.stringify({ ...facts, auditRows: audit.length }));
} finally {
  await Promise.all([reacher.stop(), api.stop(), sshd.stop()]);
  cluster.remove();
}
