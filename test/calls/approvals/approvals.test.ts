import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { hasPostgres, OWNER, startReacher } from '../../support/reacher.ts';
import { createVisitor } from '../../support/visitor.ts';
import { startTeam } from './team.ts';

const REQUIRED = { success: false, code: 'approval_required' };
let team, reacher, admin, ana, bo;

beforeAll(async () => {
  team = await startTeam();
  ({ reacher, admin } = team);
  ana = await team.person('ana@example.com');
  bo = await team.person('bo@example.com');
});
afterAll(() => team.stop());

test('a call runs once its member approves it, and only once', async () => {
  const asked = await ana.post('/once', { body: { a: 1, b: 2 } });
  expect(asked).toMatchObject({ ...REQUIRED, approval_url: expect.stringContaining(`${reacher.url}/approvals/`) });
  expect(await ana.post('/once', { body: { a: 1, b: 2 } })).toEqual(asked);
  expect(team.runsOf('/once')).toBe(0);

  expect(await ana.decide(asked, 'approve')).toBe(200);
  expect(await ana.post('/once', { method: 'post', body: { b: 2, a: 1 } })).toMatchObject({ success: true });
  expect(await ana.decide(asked, 'approve')).toBe(409);
  const again = await ana.post('/once', { body: { a: 1, b: 2 } });
  expect([again.code, again.approval_url === asked.approval_url, team.runsOf('/once')]).toEqual([asked.code, false, 1]);

  const { id } = await team.show(asked);
  const [, ran, approved] = await reacher.api('GET', '/audit?text=once');
  expect(approved).toMatchObject({ kind: 'approval', action: 'approval.approve', member: ana.email, target: 'api' });
  expect(ran).toMatchObject({ verdict: 'ask', outcome: 'ok', detail: { approval: id, approved_by: ana.email } });
});

test('an approval covers no other arguments, target or member', async () => {
  await ana.decide(await ana.post('/exact', { body: 'a' }), 'approve');
  const others = [
    await ana.post('/exact', { body: 'b' }),
    await ana.post('/exact', { body: 'a', headers: { 'x-force': '1' } }),
    await ana.post('/exact?x', { body: 'a' }),
    await bo.post('/exact', { body: 'a' }),
  ];
  expect(others).toMatchObject(others.map(() => REQUIRED));
  expect(await ana.post('/exact', { body: 'a' })).toMatchObject({ success: true });
});

test('neither a colleague nor any bearer token can approve', async () => {
  const asked = await ana.post('/guarded');
  expect(await bo.decide(asked, 'approve')).toBe(404);
  expect(await bo.decide(asked, 'deny')).toBe(404);
  expect((await bo.visitor.go('/approvals')).html).not.toContain('/guarded');
  const { token: adminToken } = await reacher.api('POST', '/tokens', { member: OWNER, admin: true });
  for (const token of [ana.token, adminToken]) {
    const bearer = createVisitor(reacher.url, { authorization: `Bearer ${token}` });
    const { url } = await bearer.submit(await bearer.go('/signin'), { decision: 'approve' }, asked.approval_url);
    expect(url.pathname).toBe('/signin');
  }
  const path = new URL(asked.approval_url).pathname;
  for (const route of [path, `${path}/approve`]) {
    await expect(reacher.api('POST', route, { decision: 'approve' }, ana.token)).rejects.toMatchObject({ status: 401 });
    await expect(reacher.api('POST', route, { decision: 'approve' }, adminToken)).rejects.toMatchObject({
      status: 404,
    });
  }
  expect(await team.show(asked)).toMatchObject({ status: 'pending', mayDecide: false });
});

test('a denial stands, and the CLI can take back an approval', async () => {
  const asked = await ana.post('/denied');
  await ana.decide(asked, 'approve');
  expect(await reacher.cli(['approval', 'deny', (await team.show(asked)).id])).toMatchObject({ code: 0 });
  expect(await ana.decide(asked, 'approve')).toBe(409);
  expect(await ana.post('/denied')).toMatchObject({ code: 'approval_denied', error: expect.stringContaining('CLI') });
  expect(team.runsOf('/denied')).toBe(0);
});

test('an approved call is judged again', async () => {
  await ana.decide(await ana.post('/since-denied'), 'approve');
  await reacher.rule('deny', { everyone: true, connection: 'api', path: '/since-denied' });
  expect(await ana.post('/since-denied')).toMatchObject({ code: 'denied' });
});

test("a member's approval does not satisfy a rule that has since come to demand an admin", async () => {
  const asked = await ana.post('/stricter');
  await ana.decide(asked, 'approve');
  await reacher.rule('ask', { everyone: true, connection: 'api', path: '/stricter', adminApproval: true });
  expect(await ana.post('/stricter')).toMatchObject({ ...REQUIRED, approval_url: asked.approval_url });
  expect(await ana.decide(asked, 'approve')).toBe(403);
  expect(await admin.decide(await admin.post('/stricter'), 'approve')).toBe(403);
  expect(await admin.decide(asked, 'approve')).toBe(200);
  expect([(await ana.post('/stricter')).success, team.runsOf('/stricter')]).toEqual([true, 1]);
});

test('the approval of an admin who has since been removed no longer counts', async () => {
  const leaver = await team.person('leaver@example.com', { role: 'admin' });
  expect(await leaver.decide(await ana.post('/leaver'), 'approve')).toBe(200);
  await reacher.api('DELETE', `/members/${leaver.email}`);
  expect(await ana.post('/leaver')).toMatchObject(REQUIRED);
});

test('the request is shown whole and without the stored secret, and is sealed at rest', async () => {
  const body = `${'x'.repeat(50_000)} password=typed-by-the-model the-stored-secret`;
  const shown = await team.show(await ana.post('/shown', { body }));
  expect(shown).toMatchObject({
    member: ana.email,
    client: 'token: personal',
    tool: 'fetch_external',
    actions: [{ what: `POST ${team.api.origin}/shown`, where: 'api' }],
    arguments: { method: 'POST', body: body.replace('the-stored-secret', '[REDACTED]') },
  });
  if (!hasPostgres) return;
  const [row] = await reacher.sql('select * from approvals where id = $1', [shown.id]);
  expect(Object.values(row).join()).not.toMatch(/typed-by-the-model|\/shown/);
});

test('"always allow" is for admins, and makes an audited rule for just that member, method and path', async () => {
  const asked = await ana.post('/always');
  const sentence = 'ana@example.com may send POST to /always on api';
  expect((await admin.visitor.go(asked.approval_url)).html).toContain(sentence);
  expect(await ana.decide(asked, 'always')).toBe(403);
  expect(await admin.decide(asked, 'always')).toBe(200);
  expect([await ana.post('/always'), await ana.post('/always')]).toMatchObject([{ success: true }, { success: true }]);
  expect([await ana.post('/always/more'), await bo.post('/always')]).toMatchObject([REQUIRED, REQUIRED]);
  expect(await reacher.api('GET', '/audit?action=rule.add&limit=1')).toMatchObject([
    { member: OWNER, target: sentence },
  ]);
});

test('"always allow" is refused where its rule would lose, or would cover more than the call', async () => {
  await reacher.rule('ask', { everyone: true, connection: 'api', path: '/narrow' });
  const before = await reacher.api('GET', '/rules');
  for (const path of ['/narrow', '/**', '/%2a', '/token=abc']) {
    expect(await admin.decide(await bo.post(path), 'always'), path).toBe(409);
  }
  expect(await reacher.api('GET', '/rules')).toEqual(before);
});

test('a member has at most twenty requests waiting', async () => {
  const eager = await team.person('eager@example.com');
  const results = await Promise.all(Array.from({ length: 23 }, (_, n) => eager.post(`/many/${n}`)));
  expect(results.filter(({ code }) => code === 'rate_limited')).toHaveLength(3);
  await eager.decide(
    results.find(({ approval_url }) => approval_url),
    'deny',
  );
  expect(await eager.post('/many/next')).toMatchObject(REQUIRED);
});

test.skipIf(!hasPostgres)('an approval expires', async () => {
  const asked = await ana.post('/late');
  await ana.decide(asked, 'approve');
  await reacher.sql('update approvals set expires_at = now() where id = $1', [(await team.show(asked)).id]);
  expect(await ana.post('/late')).toMatchObject(REQUIRED);
  expect(await ana.decide(asked, 'approve')).toBe(404);
});

test.skipIf(!hasPostgres)(
  'across replicas, a repeated call waits for the decision, and one of twenty runs',
  async () => {
    const replica = await startReacher({ env: { ...reacher.env, REACHER_APPROVAL_WAIT_SECONDS: '30' } });
    onTestFinished(() => replica.stop());
    const asked = await bo.post('/waited');
    const params = {
      name: 'fetch_external',
      arguments: { url: `${team.api.origin}/waited`, method: 'POST' },
      _meta: { progressToken: 1 },
    };
    const headers = { accept: 'application/json, text/event-stream' };
    let heard = '';
    for await (const chunk of (await replica.rpc(bo.token, 'tools/call', params, { headers })).body) {
      const told = heard.includes('Waiting for approval');
      heard += Buffer.from(chunk);
      if (!told && heard.includes('Waiting for approval')) await bo.decide(asked, 'approve');
    }
    expect(team.runsOf('/waited')).toBe(1);

    const hasty = await startReacher({ env: reacher.env });
    onTestFinished(() => hasty.stop());
    await bo.decide(await bo.post('/twenty'), 'approve');
    const results = await Promise.all(
      Array.from({ length: 20 }, (_, n) => bo.post('/twenty', {}, n % 2 ? hasty : reacher)),
    );
    expect([results.filter(({ success }) => success).length, team.runsOf('/twenty')]).toEqual([1, 1]);
    expect(new Set(results.flatMap(({ approval_url }) => approval_url?.split('/').pop() ?? [])).size).toBe(1);
  },
);
