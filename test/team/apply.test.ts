import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { startUpstream } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';

const TEAM = readFileSync(new URL('team.yaml', import.meta.url), 'utf8');
const SECRET = 'billing-secret-0123456789';

let reacher;
beforeAll(async () => {
  reacher = await startReacher({ env: { PROXY_ALLOWED_DOMAINS: 'http://localhost:9' } });
});
afterAll(() => reacher.stop());

const apply = (yaml, options = {}, token = undefined) => reacher.api('POST', '/apply', { yaml, ...options }, token);
const exported = async () => (await reacher.api('GET', '/export')).yaml;
const lines = ({ differences }) => differences.map(({ action, kind, name }) => `${action} ${kind} ${name}`);
const changes = (applied) => lines(applied).filter((line) => !line.startsWith('keep'));
const audited = async () => JSON.parse((await reacher.cli('audit list --json')).stdout).map(({ action }) => action);

function cli(yaml, flags = [], env = {}) {
  writeFileSync(join(reacher.dir, 'team.yaml'), yaml);
  return reacher.cli(['apply', 'team.yaml', ...flags], { env });
}

test('a dry run shows the difference and changes nothing; apply makes it, audited, and prints invites', async () => {
  const empty = await exported();
  const dry = await cli(TEAM, ['--dry-run'], { BILLING_KEY: SECRET });
  expect(dry.stderr).toContain('13 changes to make');
  expect(dry.stdout).toContain('+ credential billing\n    from the variable BILLING_KEY');
  expect(await exported()).toBe(empty);

  const real = await cli(TEAM, [], { BILLING_KEY: SECRET });
  expect(real.stdout.replace(/^Invite .*\n/gm, '')).toBe(dry.stdout);
  expect(real.stdout).not.toContain(SECRET);
  const link = /^Invite dev@example.com: (\S+)/m.exec(real.stdout)[1];
  expect(await (await fetch(link)).text()).toContain('dev@example.com');
  const actions = await audited();
  expect(actions.filter((action) => action === 'rule.add')).toHaveLength(3);
  expect(actions).toEqual(expect.arrayContaining(['team.set', 'member.add', 'credential.set', 'host.pin']));
  expect(await reacher.api('POST', '/audit/verify', {})).toMatchObject({ ok: true });
  expect(lines(await apply(TEAM, { secrets: { billing: SECRET }, prune: true }))).toEqual([]);
});

test('a file saved on Windows reads the same, and a stored secret outlives its unset reference', async () => {
  expect(await cli(`\ufeff${TEAM.replaceAll('\n', '\r\n')}`, ['--prune'])).toEqual({
    code: 0,
    stdout: '= credential billing (kept)\n    the variable BILLING_KEY is missing or empty\n',
    stderr: 'No changes.\n',
  });
  expect((await cli(Buffer.from(`\ufeff${TEAM}`, 'utf16le'))).stderr).toContain('team.yaml is not UTF-8');
});

test("export holds no secret, nor the environment's or a member's own, and applies without change anywhere", async () => {
  const { token } = await reacher.api('POST', '/tokens', { member: 'lead@example.com', admin: true });
  const own = await reacher.api('POST', '/own-connections', { name: 'mine', origin: 'mine.invalid' }, token);
  await reacher.rule('deny', { everyone: true, connection: own.name });
  for (const { name } of await reacher.api('GET', '/presets')) {
    await reacher.api('POST', '/connections', { name, preset: name, origin: `http://127.0.0.1:9/${name}` });
  }
  const yaml = await exported();
  expect(yaml).not.toMatch(new RegExp(`${SECRET}|mine|localhost:9`));
  expect(parse(yaml).connections).toContainEqual(
    expect.objectContaining({ headers: { 'x-version': '1.10' }, credential: { env: 'CREDENTIAL_BILLING' } }),
  );
  expect(changes(await apply(yaml, { prune: true }))).toEqual([]);

  const other = await startReacher({ store: 'embedded' });
  const input = { yaml, secrets: { billing: SECRET } };
  const dry = await other.api('POST', '/apply', { ...input, dryRun: true });
  expect((await other.api('POST', '/apply', input)).differences).toEqual(dry.differences);
  expect((await other.api('GET', '/export')).yaml).toBe(yaml);
  expect(await other.api('GET', '/host-keys')).toMatchObject([{ type: 'ecdsa-sha2-nistp256' }]);
  await other.stop();

  await apply(TEAM, { prune: true });
}, 240_000);

test("an admin elsewhere gains no colleague's account or credential, and no secret of the server's", async () => {
  const { token } = await reacher.api('POST', '/tokens', { member: 'lead@example.com', admin: true });
  const remotely = (yaml, options = {}) => apply(yaml, options, token);
  await reacher.api('PUT', '/credentials/billing', { member: 'dev@example.com', secret: 'the-colleagues-own' });

  expect((await remotely(`members: [{email: dev@example.com, groups: [dev]}]`)).invites).toEqual([]);
  expect((await remotely('members: [{email: new@example.com}]', { dryRun: true })).invites).toEqual([]);
  await expect(remotely('members:', { prune: true })).rejects.toThrow('your own admin rights');
  for (const reference of ['{env: PATH}', `{file: "${join(reacher.dir, 'cli.json')}"}`]) {
    const yaml = `connections: [{name: a, origin: "http://127.0.0.1:9/a", credential: ${reference}}]`;
    await expect(remotely(yaml)).rejects.toThrow('is missing or empty');
  }
  await remotely('connections: [{name: billing, origin: "http://127.0.0.1:9/theirs", auth: "header:x-key"}]');
  expect(await reacher.api('GET', '/credentials')).toEqual([]);
  await apply(TEAM, { secrets: { billing: SECRET } });
});

test('a failure names its line, and undoes what came before it', async () => {
  const before = await exported();
  const yaml = 'members:\n  - email: new@example.com\nrules:\n  - {effect: allow, everyone: true, connection: nope}';
  expect(await cli(yaml)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('team.yaml, line 4: There is no connection nope'),
  });
  expect(await exported()).toBe(before);
});

test.each([
  ['member:\n  - email: a@example.com', 'line 1: Unrecognized key: "member"'],
  ['members:\n  - email: a@example.com\n  - email: " A@Example.com"', 'line 3: members: a@example.com is listed twice'],
  ['hosts:\n  - name: a\n    address: b\n    port: lots', 'line 4: hosts.port'],
  ['hosts:\n  - name: a\n    address: b\n    user: c', 'line 4: hosts: Unrecognized key: "user"'],
  ['hosts:\n  - {name: a, address: b, key: nonsense}', 'line 2: key: expected one SHA256'],
  ['rules:\n  - effect: allow\n    everyone: yes\n    host: a\n    command:', 'line 5: rules.command: has no value'],
  ['rules:\n  - host: *.example', 'line 2: this alias has no anchor'],
  ['groups: [a]\ngroups: [b]', 'line 2: groups is given twice'],
  ['team:\n  requireTotp:\u00a0true', 'line 2: this has a no-break space'],
  ['# nothing', 'line 1: the file has no section'],
  ['members:\n  - {email: a@example.com, groups: ops}', 'line 2: members.groups: expected a list'],
  ['groups: [a]\n---\ngroups: [b]', 'line 2: a second document'],
  [`groups: ${'['.repeat(30)}${']'.repeat(30)}`, 'nested deeper than 20'],
  [`a: &a x\nb: [${'*a,'.repeat(1_001)}]`, 'line 2: more than 1000 aliases'],
  ['['.repeat(50_000), 'line 1: '],
  [`a: &a [x]\nb: &b [${'*a,'.repeat(50)}]\nc: [${'*b,'.repeat(50)}]`, 'line 3: aliases expand'],
  ['connections:\n  - {name: a, origin: "http://127.0.0.1:9", credential: {env: A}}', 'line 2: a has no shared'],
  ['connections:\n  - {name: reports, preset: github, origin: "http://127.0.0.1:9"}', 'cannot change'],
])('bad file %# is refused', async (yaml, message) => {
  await expect(apply(yaml)).rejects.toThrow(message);
});

test('a file over 8 MiB is refused', async () => {
  await expect(apply('#'.repeat(2 ** 23 + 1))).rejects.toThrow('larger than 8 MiB');
});

test.each([SECRET, `{env: ${SECRET}}`, `{value: ${SECRET}}`])('the credential %s is refused unquoted', async (it) => {
  const { message } = await apply(`connections:\n  - name: a\n    credential: ${it}`).catch((error) => error);
  expect(message).toMatch(/^line 3: .*never written in the file/);
  expect(message).not.toContain(SECRET);
});

test('an entry is whole, but leaves a disabled member disabled and a key pinned', async () => {
  await reacher.api('PATCH', '/members/dev@example.com', { disabled: true });
  const yaml = TEAM.replace(/^ +(scope|port|key):.*\n/gm, '').replace('groups: [dev]', 'groups: [ops]');
  const { differences } = await apply(yaml, { prune: true });
  expect(differences.filter(({ action }) => action !== 'keep').map(({ details }) => details)).toEqual([
    ['groups: ["dev"] -> ["ops"]'],
    ['port: 2222 -> (unset)'],
    ['scope: read -> (unset)'],
  ]);
  const team = parse(await exported());
  expect(team.members[0]).toEqual({ email: 'dev@example.com', role: 'member', groups: ['ops'], disabled: true });
  expect(team.connections[1]).not.toHaveProperty('scope');
  expect(team.hosts).toMatchObject([{ key: expect.stringContaining('SHA256:') }]);
});

test('what the file lacks is kept, and pruned only in its sections and never with a rule that stays', async () => {
  expect(lines(await apply('hosts: []'))).toEqual(['keep host web-1']);
  expect(changes(await apply('hosts: []\ngroups: []', { prune: true }))).toEqual(['remove host web-1']);
  await expect(apply('\nconnections: []', { prune: true })).rejects.toThrow(/^line 2: .* would also remove the rule/);

  await apply('members:\ngroups:\nconnections:\nrules:', { prune: true });
  expect(parse(await exported())).toMatchObject({
    members: [{ email: OWNER }],
    groups: [],
    connections: [],
    rules: [],
  });
});

test('a secret from a file beside the YAML signs requests, and is not carried to a new origin', async () => {
  const api = await startUpstream();
  writeFileSync(join(reacher.dir, 'key.txt'), `\ufeff${SECRET}\r\n`);
  const yaml = `connections: [{name: API, origin: "${api.origin}", credential: {file: key.txt}}]
rules: [{effect: Allow, everyone: yes, connection: api}]`;
  expect(await cli(yaml)).toMatchObject({ code: 0 });
  await reacher.api('POST', '/connections/api/test', {});
  expect(api.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${SECRET}`]);
  await expect(apply(yaml.replace(api.origin, 'http://127.0.0.1:9'))).rejects.toThrow('has no shared credential');
  await api.stop();
});
