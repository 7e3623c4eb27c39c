import { once } from 'node:events';
import { request } from 'node:http';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startTeam } from '../calls/approvals/team.ts';
import { hasPostgres, OWNER } from '../support/reacher.ts';

let team, reacher, ana, bo;
const refusals = (member) => reacher.api('GET', `/audit?outcome=refused&member=${member}`);
const adminToken = (member) => reacher.api('POST', '/tokens', { member, admin: true });
const emails = async () => (await reacher.api('GET', '/members')).map(({ email }) => email);
const submit = async ({ visitor }, path, fields) => visitor.submit(await visitor.go('/clients'), fields, path);

beforeAll(async () => {
  team = await startTeam();
  reacher = team.reacher;
  [ana, bo] = [await team.person('ana@example.com'), await team.person('bo@example.com')];
});
afterAll(() => team.stop());

test('a refused approval is on record, whoever tried', async () => {
  await reacher.rule('ask', { everyone: true, connection: 'api', path: '/strict', adminApproval: true });
  const asked = await ana.post('/strict');
  const { id } = await team.show(asked);
  expect([await ana.decide(asked, 'approve'), await bo.decide(asked, 'approve')]).toEqual([403, 404]);
  const row = { kind: 'approval', action: 'approval.decide', client: 'console' };
  expect(await refusals(ana.email)).toMatchObject([{ ...row, detail: { id, code: 'forbidden' } }]);
  expect(await refusals(bo.email)).toMatchObject([{ ...row, detail: { id, code: 'not_found' } }]);
});

test('a refused change is on record, without what it carried', async () => {
  const cy = await team.person('cy@example.com');
  await submit(cy, '/connections/api', { origin: 'https://elsewhere.example' });
  await submit(cy, '/own-connections/api/remove', {});
  await submit(cy, '/credentials/api', { shared: 'true', 'field:token': 'typed-secret' });
  await submit(cy, '/clients/tokens/typed-secret/revoke', {});
  await submit(cy, '/clients', { name: 'mistyped', days: 'soon' });
  const rows = await refusals(cy.email);
  expect(rows.map(({ action, target }) => [action, target]).reverse()).toEqual([
    ['console.admin', 'POST /connections/api'],
    ['connection.remove', 'api'],
    ['credential.set', 'api'],
    ['token.remove', null],
  ]);
  expect(JSON.stringify(rows)).not.toContain('typed-secret');
});

test("an admin's refusals are on record too", async () => {
  const { token } = await adminToken(OWNER);
  await expect(reacher.api('POST', '/backup', {}, token)).rejects.toMatchObject({ status: 403 });
  await expect(reacher.api('PATCH', `/members/${OWNER}`, { disabled: true }, token)).rejects.toThrow('last admin');
  expect(await refusals(OWNER)).toMatchObject([{ action: 'member.edit', target: OWNER }, { action: 'backup.make' }]);
});

test('neither a token nor a session gets a link into its own account', async () => {
  const admin = await team.person('self@example.com', { role: 'admin' });
  const path = `/members/${admin.email}/reset`;
  await expect(reacher.api('POST', path, {}, (await adminToken(admin.email)).token)).rejects.toThrow(
    'your own account',
  );
  expect((await submit(admin, path, {})).status).toBe(403);
});

test('an admin token does not come back with the role', async () => {
  const { email } = await reacher.member('again@example.com', { role: 'admin' });
  const { token } = await adminToken(email);
  for (const role of ['member', 'admin']) await reacher.api('PATCH', `/members/${email}`, { role });
  await expect(reacher.api('GET', '/members', undefined, token)).rejects.toMatchObject({ status: 401 });
});

test('a request whose body comes after its token was revoked changes nothing', async () => {
  const { token, id } = await adminToken(OWNER);
  const body = JSON.stringify({ email: 'late@example.com', role: 'admin' });
  const headers = { authorization: `Bearer ${token}`, 'content-length': body.length };
  const held = request(`${reacher.url}/api/v1/members`, { method: 'POST', headers });
  held.write(body.slice(0, 1));
  await expect
    .poll(async () => (await reacher.api('GET', '/tokens')).find((it) => it.id === id).lastUsedAt)
    .toBeTruthy();
  await reacher.api('DELETE', `/tokens/${id}`);
  const [response] = await once(held.end(body.slice(1)), 'response');
  expect(response.resume().statusCode).toBe(401);
  expect(await emails()).not.toContain('late@example.com');
});

test.skipIf(!hasPostgres)('a change that waited behind the demotion of its admin changes nothing', async () => {
  const admin = await team.person('queued@example.com', { role: 'admin' });
  const other = new pg.Client(reacher.env.DATABASE_URL);
  await other.connect();
  onTestFinished(() => other.end());
  await other.query(`begin; update members set role = 'member' where email = '${admin.email}'`);
  const sent = submit(admin, '/members', { emails: 'spare@example.com', role: 'admin' });
  const waiting = `select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
  await expect.poll(() => reacher.sql(waiting)).toHaveLength(1);
  await other.query('commit');
  await sent;
  expect(await emails()).not.toContain('spare@example.com');
});

test.skipIf(!hasPostgres)("a member's use of the console is limited, and nobody else's with it", async () => {
  const eager = await team.person('eager@example.com');
  await reacher.sql(
    `update limits set taken = 600, expires_at = now() + interval '1 hour'
      where name = 'console' and key = (select id::text from members where email = $1)`,
    [eager.email],
  );
  const pages = await Promise.all(Array.from({ length: 13 }, () => eager.visitor.go('/jobs')));
  expect(pages.map(({ status }) => status)).toContain(429);
  expect((await ana.visitor.go('/jobs')).status).toBe(200);
});

test("a connection's test is found and counted by its outcome, as any call is", async () => {
  await reacher.api('POST', '/connections', { name: 'down', origin: 'http://127.0.0.1:9', auth: 'none' });
  const { email } = await reacher.member('tester@example.com');
  await reacher.rule('allow', { member: email, connection: 'down' });
  await reacher.api('POST', '/connections/down/test', { member: email });
  expect(await reacher.api('GET', `/audit?outcome=failed&member=${email}`)).toMatchObject([{ target: 'down' }]);
  const days = await reacher.api('GET', `/audit/counts?member=${email}`);
  expect(days.filter(({ total }) => total > 0)).toMatchObject([{ outcomes: { failed: 1, unknown: 0 } }]);
});
