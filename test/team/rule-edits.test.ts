import { afterAll, beforeAll, expect, test } from 'vitest';
import { hasChromium } from '../support/chromium.ts';
import { sendJson, startUpstream } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';

let reacher, api, owner;

beforeAll(async () => {
  [reacher, api] = await Promise.all([
    startReacher({ env: { SSH_BLOCKED_COMMANDS: 'mkfs' } }),
    startUpstream((_, response) => sendJson(response, {})),
  ]);
  owner = await reacher.member(OWNER);
  await reacher.api('POST', '/connections', { name: 'api', origin: api.origin, auth: 'none' });
});
afterAll(() => Promise.all([reacher.stop(), api.stop()]));

const edit = (id, changes) => reacher.api('PATCH', `/rules/${encodeURIComponent(id)}`, changes);

test('an edit keeps the id and what it does not name, applies to the next call, and is one audit row', async () => {
  const { id } = await reacher.rule('allow', { everyone: true, connection: 'api', path: '/a/**', methods: ['GET'] });
  const works = async (path) => (await owner.call('fetch_external', { url: api.origin + path })).status === 200;
  expect((await reacher.cli(`rule edit ${id} --path /b/**`)).stdout).toBe(
    `${id}  Everyone may send GET to /b/** on api\n`,
  );
  expect((await reacher.api('GET', '/audit?limit=1'))[0]).toMatchObject({
    action: 'rule.edit',
    detail: { id, before: 'Everyone may send GET to /a/** on api' },
  });
  expect([await works('/a/1'), await works('/b/1')]).toEqual([false, true]);

  const cli = async (...flags) => (await reacher.cli(['rule', 'edit', id, ...flags])).stdout;
  expect(await cli('--group', 'Platform Team', '--method', '', '--path', '', '--reads', '--for', '2h')).toMatch(
    /Group platform-team may read from api until/,
  );
  expect(await cli('--no-reads', '--effect', 'ask', '--admin-approval', '--for', '')).toMatch(
    /ask an admin to call api\n/,
  );
  expect(await cli('--effect', 'deny', '--host', 'db-*')).toMatch(/may not run commands on db-\*\n/);
  await reacher.api('DELETE', `/rules/${id}`);
});

test('an edit that is refused leaves the rule as it was', async () => {
  const { id } = await reacher.rule('deny', { everyone: true, connection: 'api', path: '/x/**' });
  await reacher.rule('deny', { everyone: true, connection: 'api', path: '/y/**' });
  const before = await reacher.api('GET', '/rules');
  for (const [changes, message] of [
    [{ path: '/users/{id}' }, 'is written /users/*'],
    [{ path: '/y/**' }, 'says that already'],
    [{ host: 'web-1' }, 'takes no path'],
    [{ member: 'nobody@example.com' }, 'no member'],
    [{ effect: '' }, 'effect'],
    [{ pth: '/z' }, 'pth'],
  ]) {
    await expect(edit(id, changes)).rejects.toThrow(message);
  }
  await expect(edit(before[0].id, { effect: 'allow' })).rejects.toThrow('from the environment');
  expect(await reacher.api('GET', '/rules')).toEqual(before);
});

test('a host without a login, and a rule that opens nothing on it, are said at once', async () => {
  expect((await reacher.cli('host add bare --address 127.0.0.1 --tag lab')).stderr).toContain('no default login');
  expect((await reacher.cli('rule add allow --everyone --host bare --reads')).stderr).toContain('It opens nothing');
  expect((await reacher.cli('host edit bare --login app')).stderr).not.toContain('Warning');
  expect((await reacher.cli('rule list')).stdout).not.toContain('opens nothing');
});

test('an allow that an ask outranks is said at once, whichever comes first', async () => {
  await reacher.rule('allow', { member: OWNER, host: 'bare' });
  expect((await reacher.cli('rule add ask --everyone --host tag:lab')).stderr).toContain(
    `all effect from this rule: ${OWNER} may run commands on bare`,
  );
  expect((await reacher.cli('rule add allow --group dev --host bare')).stderr).toContain(
    'outranks it: Everyone must ask to run commands on tag:lab',
  );
});

test.each([
  [{ everyone: true, host: 'bear' }, 'there is no host bear'],
  [{ everyone: true, host: 'tag:labs' }, 'no host has the tag labs'],
  [{ group: 'typo', host: 'bare', command: 'halt' }, 'nobody is in the group typo'],
  [{ everyone: true, host: '127.0.0.1', command: 'halt' }, undefined],
])('a deny on %j that guards nothing is said at once', async (fields, why) => {
  const { id, warning } = await reacher.rule('deny', fields);
  await reacher.api('DELETE', `/rules/${id}`);
  expect(warning).toBe(why && `It guards nothing yet, because ${why}.`);
});

test("a host's rules are those that match it by name, glob or tag", async () => {
  await reacher.rule('ask', { everyone: true, host: 'other' });
  const listed = JSON.parse((await reacher.cli('rule list --host bare --json')).stdout);
  expect(new Set(listed.map(({ target }) => target.host))).toEqual(new Set(['*', 'bare', 'tag:lab']));
});

test('a preset at a private address is said when it is added, and by the check', async () => {
  const url = `${api.origin.replace('127.0.0.1', 'localhost')}/api/v4`;
  expect((await reacher.cli(`connection add lab --preset gitlab --origin ${url}`)).stderr).toContain('private address');
  await reacher.rule('allow', { everyone: true, connection: 'lab' });
  const check = async () => (await reacher.cli(`rule check ${OWNER} fetch_external url=${url}/user`)).stdout;
  expect(await check()).toMatch(/^deny: .*private address.*\n.*connection edit lab --private/);
  expect((await reacher.cli('connection edit lab --private')).stderr).toBe('');
  expect(await check()).toMatch(/^allow/);
});

test.skipIf(!hasChromium)('the check refuses a site at a private address, until a rule names it exactly', async () => {
  const check = async () =>
    (await reacher.cli(['rule', 'check', OWNER, 'browser', `command=open ${api.origin}`])).stdout;
  await reacher.rule('allow', { everyone: true, site: '*' });
  expect(await check()).toMatch(/^deny: .*private address/);
  await reacher.rule('allow', { everyone: true, site: api.origin });
  expect(await check()).toMatch(/^allow/);
});
