// Records what this release stores, for releases.test.ts. After a build: npx tsx test/releases/record.ts NAME
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { authenticator } from '../support/authenticator.ts';
import { startUpstream } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

// A credential is bound to its origin, so the port is fixed. It lies below those that the system hands out.
const PORT = 28_417;
const MEMBER = 'kept@example.com';
const READS = [
  ...['members', 'groups', 'connections', 'hosts', 'rules', 'team'].map((noun) => `/${noun}`),
  ...['credentials', 'site-logins', 'sign-in-methods'].map((noun) => `/${noun}?member=${MEMBER}`),
  `/ssh-keys/${MEMBER}`,
];

const base = fileURLToPath(new URL(process.argv[2], import.meta.url));
if (existsSync(`${base}.json`)) throw new Error('A recorded release is never replaced: give a new name');

const api = await startUpstream(undefined, undefined, PORT);
const reacher = await startReacher({ store: 'embedded' });
try {
  const secret = 'recorded-credential';
  const member = await reacher.member(MEMBER, { groups: ['dev'] });
  await reacher.member('gone@example.com', { role: 'admin' });
  await reacher.cli('member disable gone@example.com');
  await reacher.api('PATCH', '/team', { ownConnections: true });
  await reacher.api('POST', '/connections', { name: 'api', origin: api.origin, headers: { 'X-Team': 'dev' } });
  await reacher.api('PUT', '/credentials/api', { member: MEMBER, secret });
  await reacher.api('PUT', '/site-logins/wiki', { member: MEMBER, site: api.origin, secret: 'recorded-password' });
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

  const answers = {};
  for (const path of READS) answers[path] = await reacher.api('GET', path);
  const audit = await reacher.api('GET', '/audit?limit=1000');
  await reacher.cli(['backup', `${base}.jsonl.gz`]);
  const masterKey = readFileSync(join(reacher.dir, 'master.key'), 'utf8').trim();
  const facts = { masterKey, port: PORT, member: MEMBER, personal, secret, totp: app.key, answers, audit };
  // A rule's sentence is not stored, and its wording may change.
  writeFileSync(
    `${base}.json`,
    JSON.stringify(facts, (key, value) => (key === 'sentence' ? undefined : value)),
  );
} finally {
  await Promise.all([reacher.stop(), api.stop()]);
}
