import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTeam } from '../calls/approvals/team.ts';
import { hasChromium } from '../support/chromium.ts';
import { hasPostgres, OWNER, startReacher } from '../support/reacher.ts';

let team;
let reacher;
let admin;
let ana;

beforeAll(async () => {
  team = await startTeam();
  ({ reacher, admin } = team);
  ana = await team.person('ana@example.com');
  await reacher.rule('allow', { everyone: true, connection: 'api', methods: ['GET'] });
  for (const name of ['web-1', 'web-2']) {
    await reacher.api('POST', '/hosts', { name, address: '127.0.0.1', port: 1, login: 'app', tags: ['lab'] });
  }
  await reacher.rule('ask', { everyone: true, host: 'tag:lab' });
});
afterAll(() => team.stop());

const get = (path, server) => ana.post(path, { method: 'GET' }, server);

test('a replay lists the recorded calls whose verdict a file would change, and changes nothing', async () => {
  for (const path of ['/admin/keys', '/admin/keys', '/fine']) await get(path);
  for (const [hostname, command] of [
    ['web-1', 'touch a'],
    ['tag:lab', 'touch b'],
    ['web-1', 'login --password=hunter2hunter2'],
  ]) {
    await ana.call('ssh_exec', { hostname, command });
  }
  const file = join(reacher.dir, 'draft.yaml');
  writeFileSync(
    file,
    `hosts:
  - {name: web-2, address: 127.0.0.1, port: 1, login: app, tags: [prod]}
rules:
  - {effect: deny, everyone: true, connection: api, path: /admin/**}
  - {effect: allow, everyone: true, host: web-1, command: touch}`,
  );
  const before = await reacher.api('GET', '/export');
  const { stdout } = await reacher.cli(['apply', file, '--dry-run', '--replay', '7d']);
  expect(stdout.split('\n').filter((line) => line.startsWith('!'))).toEqual([
    `! allow -> deny: ana@example.com on api: GET ${team.api.origin}/admin/keys`,
    '! ask -> deny: ana@example.com on web-1, web-2: touch b',
    '! ask -> allow: ana@example.com on web-1: touch a',
  ]);
  expect(stdout).toMatch(/2 times, last at .* Nobody may call \/admin\/\*\* on api/);
  expect(stdout).toContain('would change: 4 of 5. Could not be judged: 1.');
  expect(await reacher.api('GET', '/export')).toEqual(before);
  expect(await reacher.cli(['apply', file, '--replay', '7d'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--dry-run'),
  });
});

test("a replay follows a change to a connection's writes", async () => {
  const yaml = `connections:\n  - {name: api, origin: "${team.api.origin}", private: true, writes: [GET /fine]}`;
  expect(await reacher.api('POST', '/replay', { yaml, period: '1h' })).toMatchObject({
    changed: [{ what: `GET ${team.api.origin}/fine`, before: 'allow', after: 'ask' }],
  });
});

test('a pause refuses every call on every replica, even an approved one, until it is resumed', async () => {
  const replica = hasPostgres ? await startReacher({ env: reacher.env }) : reacher;
  const asked = await ana.post('/approved');
  await ana.decide(asked, 'approve');
  expect(await get('/warm', replica)).toMatchObject({ success: true });

  await reacher.cli('pause');
  const refused = [
    await get('/paused', replica),
    await ana.post('/approved'),
    await ana.call('tailscale_status', {}),
    await ana.call('fetch_external', { cursor: 'any' }),
    await ana.call('ssh_exec', { job: 'any' }),
    await ana.call('gist_kb', { action: 'list', scope: 'me' }),
  ];
  expect(refused).toMatchObject(Array(6).fill({ success: false, code: 'paused' }));
  expect(team.runsOf('/paused') + team.runsOf('/approved')).toBe(0);
  for (const path of ['/', '/audit', '/account'])
    expect((await ana.visitor.go(path)).html, path).toContain('Reacher is paused.');
  expect((await ana.visitor.submit(await ana.visitor.go('/'), {}, '/resume')).status).toBe(403);
  expect((await reacher.api('POST', '/doctor')).findings).toContainEqual(expect.objectContaining({ check: 'pause' }));

  await reacher.cli('resume');
  expect([await get('/paused', replica), await ana.post('/approved')]).toMatchObject([
    { success: true },
    { success: true },
  ]);
  if (replica !== reacher) await replica.stop();
});

test("an admin's buttons pause and resume, on record", async () => {
  const paused = await admin.visitor.submit(await admin.visitor.go('/'), {}, '/pause');
  expect(await get('/x')).toMatchObject({ code: 'paused', error: expect.stringContaining(OWNER) });
  expect((await admin.visitor.submit(paused, {}, '/resume')).html).not.toContain('Reacher is paused.');
  expect(await reacher.api('GET', '/audit?action=team.pause&limit=1')).toMatchObject([{ member: OWNER }]);
});

test('a rule that would guard nothing is refused, by every way in', async () => {
  await expect(reacher.rule('deny', { everyone: true, host: 'root@web-1' })).rejects.toThrow('the login root');
  const yaml = 'rules:\n  - effect: deny\n    everyone: true\n    host: web-1 web-2';
  await expect(reacher.api('POST', '/apply', { yaml })).rejects.toThrow(/line 2: .*each of web-1 and web-2/);
  const joined = 'hosts:\n  - name: a\n    address: a\n    tags:\n      - x\n       - y';
  await expect(reacher.api('POST', '/apply', { yaml: joined })).rejects.toThrow('line 6: this would be joined');

  await reacher.api('POST', '/connections', { name: 'based', origin: `${team.api.origin}/api/v3` });
  await expect(reacher.rule('deny', { everyone: true, connection: 'based', path: '/admin/**' })).rejects.toThrow(
    '/api/v3/admin/**',
  );
  await reacher.rule('deny', { everyone: true, connection: 'based', path: '/api/v3/admin/**' });
  await expect(reacher.api('PATCH', '/connections/based', { origin: `${team.api.origin}/api/v4` })).rejects.toThrow(
    'would be outside /api/v4',
  );
});

test.skipIf(!hasPostgres)(
  'a stored one is flagged by the doctor and the console, and applying its export corrects it',
  async () => {
    const target = { kind: 'host', host: 'tag: lab' };
    await reacher.sql(`insert into rules (effect, target, admin_approval) values ('deny', $1, false)`, [target]);
    expect((await reacher.api('POST', '/doctor')).findings).toContainEqual(
      expect.objectContaining({
        check: 'rules',
        status: 'fail',
        message: expect.stringContaining('is written tag:lab'),
      }),
    );
    expect((await admin.visitor.go('/rules')).html).toMatch(/This rule does not work: .*is written tag:lab/);
    const { differences } = await reacher.api('POST', '/apply', {
      ...(await reacher.api('GET', '/export')),
      prune: true,
      dryRun: true,
    });
    expect(differences.filter(({ action }) => action !== 'keep')).toMatchObject([
      { action: 'remove', name: 'Nobody may run commands on tag: lab' },
      { action: 'add', name: 'Nobody may run commands on tag:lab' },
    ]);
  },
);

test('apply takes a plainly misspelled rule as it is meant, and then has nothing more to do', async () => {
  const yaml = 'rules:\n  - {effect: deny, everyone: true, host: "root@db-1, root@db-2"}';
  const changes = async () =>
    (await reacher.api('POST', '/apply', { yaml })).differences.filter(({ action }) => action !== 'keep');
  expect(await changes()).toMatchObject(
    ['db-1', 'db-2'].map((host) => ({
      name: `Nobody may run commands on ${host} as root`,
      details: [expect.stringContaining('is a list')],
    })),
  );
  expect(await changes()).toEqual([]);
});

test('a file with SQL as a command still applies, and both apply and the doctor say that it guards nothing', async () => {
  const rule = { everyone: true, host: 'db-3', command: 'DROP TABLE' };
  const isSql = expect.stringContaining('is SQL');
  await expect(reacher.rule('deny', rule)).rejects.toThrow('is SQL');
  const yaml = `rules:\n  - ${JSON.stringify({ effect: 'deny', ...rule })}`;
  const { differences } = await reacher.api('POST', '/apply', { yaml });
  expect(differences.filter(({ action }) => action !== 'keep')).toMatchObject([{ action: 'add', details: [isSql] }]);
  const { findings } = await reacher.api('POST', '/doctor');
  expect(findings).toContainEqual(expect.objectContaining({ status: 'fail', message: isSql }));
});

test("a tool's description leaves out what a deny has closed", async () => {
  const { email, token } = await reacher.member('closed@example.com');
  await reacher.api('POST', '/connections', { name: 'shut', origin: 'https://shut.example' });
  const targets = [{ connection: 'shut' }, { site: 'https://closed.example' }];
  const listed = async () => (await reacher.rpc(token, 'tools/list')).text();
  for (const target of targets) await reacher.rule('allow', { member: email, ...target });
  expect(await listed()).toMatch(hasChromium ? /^(?=.*shut\.example)(?=.*closed\.example)/s : /shut\.example/);
  for (const target of targets) await reacher.rule('deny', { member: email, ...target });
  expect(await listed()).not.toMatch(/shut\.example|closed\.example/);
});

test("a refusal's hint lists only what is really open", async () => {
  const hint = async () => (await ana.call('ssh_exec', { hostname: 'web-1', user: 'root', command: 'true' })).hint;
  expect(await hint()).toContain('You may: run commands on tag:lab');
  await reacher.rule('deny', { everyone: true, host: '*' });
  expect(await hint()).toContain('No rule opens anything');
});

test('apply takes a file of 5,000 hosts, over 1 MiB', async () => {
  const host = (n) => `  - {name: h${n}, address: ${'x'.repeat(200)}.h${n}.test}\n`;
  const hosts = Array.from({ length: 5_000 }, (_, n) => host(n));
  // The first entry fails when it is stored, which shows that the whole file was read, without 5,000 writes.
  const yaml = `hosts:\n  - {name: first, address: a.test, key: none}\n${hosts.join('')}`;
  await expect(reacher.api('POST', '/apply', { yaml })).rejects.toThrow(/^line 2: key/);
});
