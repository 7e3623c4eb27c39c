// Records what this release stores, for releases.test.ts. After a build: npx tsx test/releases/record.ts NAME
import { existsSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { authenticator } from '../support/authenticator.ts';
import { startUpstream } from '../support/loopback.ts';
import { startPostgres } from '../support/postgres.ts';
import { OWNER, postgresSettings, startReacher } from '../support/reacher.ts';
import { startSshd } from '../support/sshd.ts';
import { createVisitor } from '../support/visitor.ts';

// A credential is bound to its origin, so the port is fixed. It lies below those that the system hands out.
const PORT = 28_417;
const MEMBER = 'kept@example.com';
const READS = [
  ...['members', 'groups', 'connections', 'hosts', 'rules', 'team'].map((noun) => `/${noun}`),
  ...['host-keys', 'ssh-ca', 'pause', 'notes', 'notes?deleted=true'].map((noun) => `/${noun}`),
  ...['credentials', 'site-logins', 'saved-sign-ins', 'sign-in-methods'].map((noun) => `/${noun}?member=${MEMBER}`),
  `/ssh-keys/${MEMBER}`,
];
/** What would end by itself is given a century, so that later releases still find it. */
const ENDS = { rules: 'ends_at', notes: 'expires_at', transcripts: 'expires_at', browser_sign_ins: 'expires_at' };

const base = fileURLToPath(new URL(process.argv[2], import.meta.url));
if (existsSync(`${base}.json`)) throw new Error('A recorded release is never replaced: give a new name');

const site = { password: 'recorded-password', seed: 'JBSWY3DPEHPK3PXP'.repeat(2), cookie: 'id=recorded-session' };
const signIn = (_, response) => response.writeHead(200, { 'set-cookie': site.cookie }).end('Welcome');
const [api, cluster, sshd] = await Promise.all([startUpstream(signIn, undefined, PORT), startPostgres(), startSshd()]);
const reacher = await startReacher({ store: 'postgres', env: await postgresSettings(cluster.url) });

/** Hosts and a connection behind a bastion, the authority in a rotation, and rules that read or end. */
async function addRoutes(secret) {
  await reacher.api('GET', '/ssh-ca');
  await reacher.api('POST', '/ssh-ca/rotate');
  const host = { name: 'db', address: '127.0.0.1', port: 9, login: 'deploy', legacyAlgorithms: true };
  await reacher.api('POST', '/hosts', { ...host, via: 'web', description: 'The database' });
  const lists = { reads: ['POST /search'], writes: ['GET /jobs/*/run'], graphql: '/graphql', openapi: '/openapi.json' };
  const inner = { name: 'inner', origin: 'http://localhost:9', via: 'web', description: 'On the loopback of web' };
  await reacher.api('POST', '/connections', { ...inner, ...lists });
  await reacher.api('PUT', '/credentials/inner', { member: MEMBER, secret });
  await reacher.rule('allow', { group: 'dev', connection: 'inner', reads: true });
  await reacher.rule('allow', { group: 'dev', host: 'db', reads: true, sudo: true });
  await reacher.rule('allow', { member: MEMBER, host: 'db', until: new Date(Date.now() + 3_600_000) });
  return `${inner.origin}/search`;
}

/** A note with a history, a deleted one and a member's own. Resolves to the paths that read the first. */
async function addNotes(call) {
  const { id } = await reacher.api('POST', '/notes', { scope: 'team', title: 'Déploys', content: 'Migrate first.' });
  await call('gist_kb', { action: 'append', id, content: 'Then restart\u2028the workers.' });
  const old = await reacher.api('POST', '/notes', { scope: 'dev', title: 'Old', content: 'No longer true.' });
  await reacher.api('DELETE', `/notes/${old.id}`);
  await call('gist_kb', { action: 'create', scope: 'me', title: 'Mine', description: 'Private', content: 'A draft.' });
  return ['', '?revision=1', '/revisions'].map((rest) => `/notes/${id}${rest}`);
}

try {
  const secret = 'recorded-credential';
  const member = await reacher.member(MEMBER, { groups: ['dev'] });
  async function call(tool, args) {
    const result = await member.call(tool, args);
    if (result.error) throw new Error(result.error);
    return result;
  }
  await reacher.member('gone@example.com', { role: 'admin' });
  await reacher.cli('member disable gone@example.com');
  await reacher.api('PATCH', '/team', { ownConnections: true, keepOutputDays: 30 });
  await reacher.api('POST', '/connections', { name: 'api', origin: api.origin, headers: { 'X-Team': 'dev' } });
  await reacher.api('PUT', '/credentials/api', { member: MEMBER, secret });
  const login = { site: api.origin, secret: site.password, username: 'kept', totp: site.seed };
  await reacher.api('PUT', '/site-logins/wiki', { member: MEMBER, ...login });
  await reacher.api('POST', '/hosts', { name: 'web', address: '127.0.0.1', port: 9, login: 'deploy', tags: ['prod'] });
  await reacher.rule('allow', { group: 'dev', connection: 'api', methods: ['GET'] });
  await reacher.rule('deny', { everyone: true, connection: 'api', path: '/admin/**' });
  await reacher.rule('ask', { member: OWNER, host: 'tag:prod', command: 'systemctl restart', dirs: ['/srv'] });
  await reacher.rule('allow', { group: 'dev', site: api.origin });

  const personal = await reacher.api('POST', '/tokens', { member: MEMBER, days: 3650 });
  const visitor = createVisitor(reacher.url);
  await visitor.join(member.link);
  const page = await visitor.go('/signin/second-factor');
  const app = authenticator(page.html);
  await visitor.submit(page, { code: app.code() });

  for (const path of ['/é\u2028', '/admin/x']) await member.call('fetch_external', { url: api.origin + path });
  await call('browser', { command: `open ${api.origin}` });

  const routed = await addRoutes(`${secret}-inside`);
  const notePaths = await addNotes(call);
  const ownNote = await call('gist_kb', { action: 'get', title: 'Mine' });
  await sshd.register(reacher, 'lab', [member]);
  await reacher.rule('allow', { member: MEMBER, host: 'lab' });
  await call('ssh_exec', { hostname: 'lab', command: 'cat; echo warned >&2', stdin: 'fed\n' });
  const [ran] = await reacher.api('GET', '/audit?kind=call&limit=1');
  await reacher.api('PATCH', '/team', { askSharedNotes: true });
  await reacher.api('POST', '/pause', {});
  for (const [table, column] of Object.entries(ENDS)) {
    await reacher.sql(`update ${table} set ${column} = ${column} + interval '100 years'`);
  }

  const answers = {};
  for (const path of [...READS, ...notePaths, `/audit/rows/${ran.id}/transcript`])
    answers[path] = await reacher.api('GET', path);
  const audit = await reacher.api('GET', '/audit?limit=1000');
  await reacher.cli(['backup', `${base}.jsonl.gz`]);
  const masterKey = reacher.env.REACHER_MASTER_KEY;
  const facts = {
    masterKey,
    port: PORT,
    member: MEMBER,
    personal,
    secret,
    totp: app.key,
    answers,
    audit,
    site,
    routed,
    ownNote,
  };
  // A rule's sentence and the time that it has left are not stored, and may change.
  writeFileSync(
    `${base}.json`,
    JSON.stringify(facts, (key, value) => (['sentence', 'timeLeft'].includes(key) ? undefined : value)),
  );
} finally {
  await Promise.all([reacher.stop(), api.stop(), sshd.stop()]);
  cluster.remove();
}
