import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { OWNER } from '../../support/reacher.ts';
import { startTeam } from './team.ts';

const REQUIRED = { code: 'approval_required' };
const RAN = { success: true };
let team;
let reacher;
let admin;
let ana;

beforeAll(async () => {
  team = await startTeam();
  ({ reacher, admin } = team);
  ana = await team.person('ana@example.com');
});
afterAll(() => team.stop());
afterEach(() => vi.useRealTimers());

const rulesOn = async (path) => (await reacher.api('GET', '/rules')).filter(({ target }) => target.path === path);
const minutesPass = (minutes) =>
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + minutes * 60_000, shouldAdvanceTime: true });

test('a rule added with --for shows its time left, and ends with no change to the store', async () => {
  await reacher.rule('ask', { everyone: true, connection: 'api', path: '/timed' });
  await reacher.cli('rule add allow --member ana@example.com --connection api --for 2h');
  expect(await ana.post('/timed')).toMatchObject(RAN);
  expect((await reacher.cli('rule list')).stdout).toMatch(/may call api until \S+ \S+ UTC +2 h/);
  expect((await ana.visitor.go('/access')).html).toContain('2 h left');

  const { yaml } = await reacher.api('GET', '/export');
  expect(yaml).toMatch(/until: \d{4}-/);
  expect(await reacher.api('POST', '/apply', { yaml, prune: true })).toMatchObject({
    differences: [{ kind: 'credential' }],
  });
  const pruned = await reacher.api('POST', '/apply', { yaml: 'rules: []', prune: true, dryRun: true });
  expect(pruned.differences).toContainEqual(
    expect.objectContaining({ action: 'keep', details: ['it ends by itself'] }),
  );
  const forever = 'rules:\n  - {effect: allow, everyone: true, connection: api, for: 1h}';
  await expect(reacher.api('POST', '/apply', { yaml: forever })).rejects.toThrow(/line 2: .*until/);

  expect(await ana.post('/timed')).toMatchObject(RAN);
  const [{ id }] = (await reacher.api('GET', '/rules')).filter(({ until }) => until);
  minutesPass(121);
  expect(await ana.post('/timed')).toMatchObject(REQUIRED);
  expect((await reacher.cli('rule list')).stdout).not.toContain('until');
  expect((await reacher.api('POST', '/apply', { yaml })).differences.map(({ kind }) => kind)).toEqual(['credential']);
  vi.useRealTimers();
  await reacher.api('DELETE', `/rules/${id}`);
});

test('a member approves the same kind of call for 15 minutes, and can end that early', async () => {
  const asked = await ana.post('/issues/12/comments');
  const { html } = await ana.visitor.go(asked.approval_url);
  expect(html).toContain('the same kind of call on this target for 15 minutes or an hour');
  expect(html).toContain('ana@example.com may send POST to /issues/*/comments on api without asking');
  expect(await ana.decide(asked, '15m')).toBe(200);
  expect([await ana.post('/issues/12/comments'), await ana.post('/issues/13/comments')]).toMatchObject([RAN, RAN]);
  expect([await ana.post('/issues/13'), await admin.post('/issues/13/comments')]).toMatchObject([REQUIRED, REQUIRED]);

  const [rule] = await rulesOn('/issues/*/comments');
  expect(rule).toMatchObject({ timeLeft: '15 min', madeBy: ana.email, answersOnly: true });
  expect((await reacher.api('GET', '/export')).yaml).not.toContain('/issues');
  const end = async ({ visitor }) =>
    (await visitor.submit(await visitor.go('/access'), {}, `/access/${rule.id}/end`)).status;
  expect([await end(admin), await end(ana)]).toEqual([404, 200]);
  expect(await ana.post('/issues/12/comments')).toMatchObject(REQUIRED);
});

test("a member's own timed rule yields to an ask for an admin, and that admin's does not", async () => {
  await ana.decide(await ana.post('/deploy'), '1h');
  await reacher.rule('ask', { everyone: true, connection: 'api', path: '/deploy', adminApproval: true });
  const asked = await ana.post('/deploy', { body: 'again' });
  expect(await ana.decide(asked, '1h')).toBe(403);
  expect(await admin.decide(asked, '1h')).toBe(200);
  expect(await ana.post('/deploy', { body: 'more' })).toMatchObject(RAN);
});

test.each(['always', '1h'])('withdrawing "%s" removes its rule, and says so', async (decision) => {
  const path = `/withdrawn-${decision}`;
  const asked = await ana.post(path);
  await admin.decide(asked, decision);
  const page = await admin.visitor.go(asked.approval_url);
  expect(page.html).toContain('Withdrawing removes this');
  expect((await admin.visitor.submit(page, { decision: 'deny' })).html).toContain(
    'Withdrawn, with the rule that it added.',
  );
  expect(await rulesOn(path)).toEqual([]);
  expect(await ana.post(path)).toMatchObject({ code: 'approval_denied' });
  expect(await reacher.api('GET', '/audit?action=rule.remove&limit=1')).toMatchObject([
    { member: OWNER, target: expect.stringContaining(path) },
  ]);
});

test('no rule is added that the page did not show', async () => {
  await reacher.api('POST', '/hosts', { name: 'one', address: '127.0.0.1', port: 1, login: 'app' });
  await reacher.api('POST', '/hosts', { name: 'two', address: '127.0.0.1', port: 1, login: 'app' });
  await reacher.rule('allow', { everyone: true, host: 'two' });
  await reacher.rule('ask', { everyone: true, host: 'one' });
  const asked = await ana.call('ssh_exec', { hostname: 'one,two', command: 'touch m' });
  const page = await admin.visitor.go(asked.approval_url);
  const [, shown] = /name="shown" value="([^"]+)"/.exec(page.html);

  await reacher.rule('ask', { everyone: true, host: 'two' });
  const before = await reacher.api('GET', '/rules');
  for (const decision of ['always', '15m']) {
    expect(await admin.visitor.submit(page, { decision, shown })).toMatchObject({
      status: 409,
      html: expect.stringContaining('have changed since'),
    });
  }
  expect(await reacher.api('GET', '/rules')).toHaveLength(before.length);
});

test('a timed rule from an admin stops counting when they are no longer one', async () => {
  const lead = await team.person('lead@example.com', { role: 'admin' });
  await lead.decide(await ana.post('/by-lead'), '1h');
  expect(await ana.post('/by-lead')).toMatchObject(RAN);
  await reacher.api('PATCH', `/members/${lead.email}`, { role: 'member' });
  expect(await ana.post('/by-lead')).toMatchObject(REQUIRED);
});
