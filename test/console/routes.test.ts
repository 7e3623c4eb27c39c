import { afterAll, beforeAll, expect, test } from 'vitest';
import { pages } from '../../server/console/pages/index.ts';
import { signInRoutes } from '../../server/console/sign-in/routes.ts';
import { operations } from '../../server/team/operations.ts';
import { OWNER } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';
import { furnishedTeam } from './furnished.ts';

const MARK = 'the-owners-own';
let team;

beforeAll(async () => {
  team = await furnishedTeam(MARK);
});
afterAll(() => team.stop());

/** Fills a route's parameters with things of the owner's or the team's. */
function filled(path) {
  const { approval, rule, token, grant, ownersRow, job = 'none', consent } = team.ids;
  const ids = {
    approvals: approval.id,
    rules: rule.id,
    tokens: token.id,
    grants: grant.id,
    audit: ownersRow.id,
    rows: ownersRow.id,
    jobs: job,
    consent,
  };
  const names = { ...ids, members: OWNER, groups: 'dev', hosts: 'web-1', 'site-logins': 'wiki' };
  return path.replace(/([\w-]+)\/:[^/]+/g, (_, noun) => `${noun}/${names[noun] ?? 'tracker'}`);
}

const OPEN = ['/signin', '/signout', '/invite/:link', '/reset/:link'];
const GUARDED = [...pages.routes, ...signInRoutes({ passwords: {}, consents: {} }).routes].filter(
  ({ method, path }) => method !== 'ALL' && !OPEN.includes(path),
);
const consoleRoutes = () => GUARDED.map(({ method, path }) => [method, filled(path)]);
const apiRoutes = () => operations.flatMap(({ route }) => (route ? [filled(route).split(' ')] : []));

/** Resolves to a function that takes a route as this visitor. */
async function routesAs(visitor, fields) {
  const page = await visitor.go('/clients');
  return ([method, path]) => (method === 'GET' ? visitor.go(path) : visitor.submit(page, fields, path));
}

const changes = async () =>
  (await team.reacher.api('GET', '/audit?outcome=ok')).filter(({ kind }) => kind === 'admin' || kind === 'approval');

test('a stranger, and a token for /mcp, get only the sign-in page', async () => {
  const before = await changes();
  const bearing = createVisitor(team.reacher.url, { authorization: `Bearer ${team.owner.token}` });
  bearing.cookies.set('reacher_session', team.owner.token);
  expect(GUARDED.map(({ method, path }) => `${method} ${path}`)).toEqual(
    expect.arrayContaining(['POST /consent/:id', 'POST /account', 'POST /signin/code', 'POST /signin/second-factor']),
  );
  expect(consoleRoutes().length).toBeGreaterThan(50);
  for (const visitor of [createVisitor(team.reacher.url), bearing]) {
    const visit = await routesAs(visitor, { decision: 'approve' });
    for (const route of consoleRoutes()) {
      expect((await visit(route)).url.pathname, route.join(' ')).toBe('/signin');
    }
  }
  expect(await changes()).toEqual(before);
});

test('the admin API refuses a stranger, a token for /mcp and a console session', async () => {
  const cookie = `reacher_session=${team.admin.cookies.get('reacher_session')}`;
  for (const headers of [{}, { authorization: `Bearer ${team.owner.token}` }, { cookie }]) {
    for (const [method, path] of apiRoutes()) {
      expect((await fetch(`${team.reacher.url}/api/v1${path}`, { method, headers })).status, `${method} ${path}`).toBe(
        401,
      );
    }
  }
});

test("another member sees nothing of the owner's, and changes nothing but their own", async () => {
  const before = await changes();
  const fields = {
    decision: 'approve',
    shared: 'true',
    'field:token': 'theirs',
    member: OWNER,
    name: 'x',
    disabled: 'true',
  };
  const visit = await routesAs(team.colleague, fields);
  for (const [method, path] of consoleRoutes()) {
    const { status, html } = await visit([method, method === 'GET' ? `${path}?member=${OWNER}` : path]);
    expect(status, path).toBeLessThan(500);
    if (/^\/(members|connections|hosts|rules)/.test(path)) expect(status, path).toBe(403);
    expect(html, path).not.toMatch(
      new RegExp(
        `systemctl restart|sleep 900|Connect ${MARK}|wiki}}|token: ${MARK}|${MARK} \\(localhost|&quot;title&quot;`,
      ),
    );
  }
  const made = (await changes()).slice(0, -before.length).map(({ action, target }) => `${action} ${target}`);
  expect(made.filter((it) => !/^(ssh_key\.remove dev@example\.com|(audit|note)\.export null)$/.test(it))).toEqual([]);
});

test('every form of an admin needs its CSRF token', async () => {
  for (const [, path] of consoleRoutes().filter(([method]) => method === 'POST')) {
    expect(
      (await team.admin.go(path, { method: 'POST', body: new URLSearchParams({ decision: 'approve' }) })).status,
      path,
    ).toBe(403);
  }
});

test.each([
  ['a control character', 'a\0b'],
  ['a name that every object has', 'constructor'],
])('%s in every path and field gets an answer, never a crash', async (_, text) => {
  const within = (path) => path.replace(/:[^/]+/g, encodeURIComponent(text));
  const names =
    'name member email audience level effect connection host site text target during before url command tool';
  const fields = Object.fromEntries(names.split(' ').map((name) => [name, text]));
  const page = await team.admin.go('/clients');
  const crashed = [];
  for (const { method, path } of GUARDED) {
    const { status } = await (method === 'GET'
      ? team.admin.go(`${within(path)}?${new URLSearchParams(fields)}`)
      : team.admin.submit(page, { ...fields, address: '127.0.0.1' }, within(path)));
    if (status >= 500) crashed.push(`${method} ${path}`);
  }
  for (const { route } of operations.filter((it) => it.route?.includes(':'))) {
    const { status } = await team.reacher.api(...within(route).split(' ')).catch((error) => error);
    if (status >= 500) crashed.push(route);
  }
  expect(crashed).toEqual([]);
});
