import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  addOwnConnection,
  editConnection,
  listConnections,
  removeConnection,
} from '../../../server/team/apis/connections.ts';
import { describeCredential } from '../../../server/team/apis/credentials.ts';
import { startUpstream } from '../../support/loopback.ts';
import { startReacher } from '../../support/reacher.ts';
import { openTeam } from './team.ts';

let reacher, api, first, second, own;
const get = (member) => member.call('fetch_external', { url: api.origin });
const add = (settings) => reacher.api('POST', '/own-connections', { name: 'mine', ...settings }, first.adminToken);
const allowOwn = (ownConnections) => reacher.api('PATCH', '/team', { ownConnections });

beforeAll(async () => {
  api = await startUpstream();
  reacher = await startReacher({ env: { PROXY_ALLOWED_DOMAINS: 'team.example,*.wild.example' } });
  first = await reacher.member('first@example.com', { role: 'admin' });
  second = await reacher.member('second@example.com');
  first.adminToken = (await reacher.api('POST', '/tokens', { member: first.email, admin: true })).token;
});
afterAll(() => Promise.all([reacher.stop(), api.stop()]));

test('none can be added until the switch is on', async () => {
  await expect(add({ origin: api.origin })).rejects.toThrow('switched off');
  await allowOwn(true);
  own = await add({ origin: api.origin });
  expect(own.name).toMatch(/^mine~\w{8}$/);
});

test.each([
  [{ origin: 'https://TEAM.example./v1' }, 'The team has'],
  [{ origin: 'http://team.example:8080' }, 'The team has'],
  [{ origin: 'a.wild.example' }, 'The team has'],
  [{ origin: 'a.example', auth: 'oauth-client', tokenUrl: 'https://team.example/t' }, 'The team has'],
  [{ origin: '*.example' }, 'one exact host'],
  [{ origin: 'a.example', private: true }, 'private addresses'],
])('%j is refused, added or edited in', async (settings, cause) => {
  await expect(add({ ...settings, name: 'other' })).rejects.toThrow(cause);
  await expect(reacher.api('PATCH', `/connections/${own.name}`, settings)).rejects.toThrow(cause);
});

test("it takes only its member's credential", async () => {
  for (const whose of [{ shared: true }, { member: second.email }]) {
    await expect(reacher.api('PUT', `/credentials/${own.name}`, { ...whose, secret: 'x' })).rejects.toThrow(
      "one member's own",
    );
  }
  expect(await get(first)).toMatchObject({ code: 'credential_missing' });
  await reacher.api('PUT', `/credentials/${own.name}`, { secret: 'my-own-key' }, first.adminToken);
});

test('it passes the rules for its member alone, and the guard keeps it from private addresses', async () => {
  await reacher.rule('allow', { member: second.email, connection: own.name });
  expect([(await get(first)).code, (await get(second)).code]).toEqual(['address_refused', 'domain_not_allowed']);
  expect(api.requests).toEqual([]);
});

test('past the guard it is signed like any other', async ({ skip }) => {
  skip(!reacher.env.DATABASE_URL);
  // No test can reach a public address, and no operation sets this mark on a member's connection.
  await reacher.sql('update connections set private = true');
  expect(await get(first)).toMatchObject({ success: true });
  expect(api.requests[0].headers.authorization).toBe('Bearer my-own-key');
  await reacher.sql('update connections set private = false');
});

test('it is unusable while the switch is off, or the team has its host', async () => {
  const state = async () => [
    (await get(first)).code,
    (await reacher.api('GET', '/connections')).find(({ member }) => member).usable,
  ];
  await allowOwn(false);
  expect(await state()).toEqual(['domain_not_allowed', false]);
  await allowOwn(true);
  await reacher.api('POST', '/connections', { name: 'team', origin: `${api.origin}/only-a-part` });
  expect(await state()).toEqual(['domain_not_allowed', false]);
  await reacher.api('DELETE', '/connections/team');
  expect(await state()).toEqual(['address_refused', true]);
});

test("an admin's deny wins over it", async () => {
  await reacher.rule('deny', { everyone: true, connection: own.name });
  expect(await get(first)).toMatchObject({ blocked: true });
});

test("a member sees and changes their own connections, but not a colleague's or the team's", async ({
  skip,
  onTestFinished,
}) => {
  skip(!reacher.env.DATABASE_URL);
  const team = await openTeam(reacher);
  onTestFinished(team.close);
  await reacher.api('POST', '/connections', { name: 'closed', origin: 'closed.example' });
  const { name } = await team.run(second, addOwnConnection, { name: 'mine', origin: api.origin });
  expect((await team.run(second, listConnections)).map((it) => it.name)).toEqual([
    name,
    'team.example',
    '*.wild.example',
  ]);
  await expect(team.run(second, describeCredential, { connection: own.name })).rejects.toThrow('There is no');
  for (const operation of [editConnection, removeConnection]) {
    await expect(team.run(second, operation, { name: own.name })).rejects.toThrow('There is no');
    await expect(team.run(second, operation, { name: 'closed' })).rejects.toThrow('There is no');
    await expect(team.run(second, operation, { name: 'team.example' })).rejects.toThrow('Only an admin');
  }

  await reacher.rule('deny', { everyone: true, connection: name });
  await team.run(second, removeConnection, { name });
  await team.run(second, addOwnConnection, { name: 'mine', origin: api.origin });
  expect(await get(second)).toMatchObject({ blocked: true });
});
