import { afterAll, beforeAll, expect, test } from 'vitest';
import { authenticator } from '../support/authenticator.ts';
import { registerClient } from '../support/oauth.ts';
import { hasPostgres, startReacher } from '../support/reacher.ts';
import { createVisitor, PASSWORD } from '../support/visitor.ts';

const ORIGIN = 'http://127.0.0.1:9';
let reacher, admin;

beforeAll(async () => {
  reacher = await startReacher();
  admin = createVisitor(reacher.url);
  await admin.join(reacher.ownerLink);
});
afterAll(() => reacher.stop());

async function joined(email) {
  const visitor = createVisitor(reacher.url);
  await visitor.join((await reacher.member(email)).link);
  return visitor;
}
const textOf = ({ html }) => html.replace(/<[^>]*>/g, ' ').replace(/\s+/g, ' ');

test("a host's page says that it has no login, shows its rules, and leads to editing one and back", async () => {
  await reacher.rule('deny', { everyone: true, host: 'tag:prod', command: 'reboot' });
  await reacher.rule('deny', { everyone: true, host: 'elsewhere' });
  const typed = { name: 'web', address: '127.0.0.1', tags: 'prod', audience: 'everyone', level: 'read' };
  const page = await admin.press(await admin.go('/hosts'), 'Add host', typed);
  expect(textOf(page)).toMatch(/no default login.*It opens nothing.*reboot on tag:prod/);
  expect(textOf(page)).not.toContain('elsewhere');

  const form = await admin.go(/href="([^"]*)">Edit</.exec(page.html)[1]);
  const id = form.url.pathname.split('/').at(-1);
  await reacher.api('PATCH', `/rules/${id}`, { dirs: ['/srv'] });
  const mistaken = await admin.press(form, 'Save', { login: 'root, admin' });
  expect([mistaken.status, mistaken.html.includes('value="root, admin"')]).toEqual([400, true]);
  const saved = await admin.press(form, 'Save', { login: 'app', reads: '', effect: 'ask-admin' });
  expect(saved.url.pathname).toBe('/hosts/web');
  expect(textOf(saved)).toContain('Saved: Everyone must ask an admin to run commands on web as app within /srv.');
});

test('an allow that an ask outranks, and a preset at a private address, are said at once', async () => {
  const typed = { name: 'lab', preset: 'gitlab', origin: `${ORIGIN}/lab`, audience: 'everyone', level: 'ask' };
  expect(textOf(await admin.submit(await admin.go('/connections'), typed))).toContain('Its calls will fail');
  const added = await admin.press(await admin.go('/rules?connection=lab'), 'Add rule', {});
  expect(added.html).toMatch(/role="alert">It has no effect/);
  expect(textOf(await admin.go(`/rules?url=${ORIGIN}/lab/user`))).toMatch(
    /Refused\. .*private address.*under Connections/,
  );
});

test("a member's page shows their clients, tokens and second factor with their last use, and revokes", async () => {
  const ana = await joined('ana@example.com');
  const client = await registerClient(reacher.url, { client_name: 'Laptop' });
  const { access_token } = await client.connect(ana);
  const open = () => admin.go('/members/ana@example.com');
  const AT = String.raw`[\d-]+ [\d:]+ UTC`;
  expect(textOf(await open())).toMatch(new RegExp(`factor Off .*Laptop.* ${AT} not recorded .*personal .* never`));

  await reacher.rpc(access_token, 'ping');
  const enrolment = await ana.go('/signin/second-factor');
  await ana.submit(enrolment, { code: authenticator(enrolment.html).code() });
  expect(textOf(await open())).toMatch(
    new RegExp(`10 of 10 .* app ${AT} .*Laptop.* ${AT} ${AT} ${AT} Revoke.*Personal`),
  );
  const [{ lastCodeAt }] = await reacher.api('GET', '/sign-in-methods?member=ana@example.com');
  expect(Math.abs(Date.parse(lastCodeAt) - Date.now())).toBeLessThan(600_000);

  expect((await admin.press(await open(), 'Revoke')).url.pathname).toBe('/members/ana%40example.com');
  expect((await reacher.rpc(access_token, 'ping')).status).toBe(401);
});

test('a connection that a member cannot reach is like one that does not exist', async () => {
  await reacher.api('POST', '/connections', { name: 'payroll', origin: `${ORIGIN}/salaries` });
  await reacher.api('PUT', '/credentials/payroll', { shared: true, secret: 'the-shared-payroll-token' });
  const bo = await joined('bo@example.com');
  async function answers(name) {
    const page = await bo.go('/credentials');
    const all = [await bo.go(`/credentials/${name}`)];
    for (const action of ['', '/test', '/connect']) {
      all.push(await bo.submit(page, { 'field:token': 'a-token-of-my-own' }, `/credentials/${name}${action}`));
    }
    return all.map((it) => [it.status, textOf(it).replaceAll(name, 'NAME')]);
  }
  expect(await answers('payroll')).toEqual(await answers('nothing'));

  await reacher.rule('allow', { member: 'bo@example.com', connection: 'payroll' });
  await bo.press(await bo.go('/credentials/payroll'), 'Save', { 'field:token': 'a-token-of-my-own' });
  await reacher.rule('deny', { member: 'bo@example.com', connection: 'payroll' });
  expect(await answers('payroll')).toEqual(await answers('nothing'));
  const list = await bo.go('/credentials');
  expect(textOf(list)).toContain('payroll closed to you');
  expect(textOf(await bo.press(await bo.press(list, 'Delete…'), 'Delete'))).not.toContain('payroll');
});

test('when Connect is refused, the member is told why, beside the button', async () => {
  const urls = { tokenUrl: `${ORIGIN}/token`, authorizeUrl: `${ORIGIN}/authorize` };
  await reacher.api('POST', '/connections', { name: 'drive', origin: `${ORIGIN}/drive`, auth: 'oauth-code', ...urls });
  await reacher.api('PUT', '/credentials/drive', { shared: true, secret: 'client-id\nthe-client-secret' });
  const away = await admin.press(await admin.go('/credentials/drive'), 'Connect');
  const query = {
    state: away.url.searchParams.get('state'),
    error: 'invalid_scope',
    error_description: 'No such scope',
  };
  const back = () => admin.go(`/connect/callback?${new URLSearchParams(query)}`);
  const page = await back();
  expect([page.url.pathname, textOf(page)]).toEqual(['/credentials/drive', expect.stringContaining('No such scope')]);
  expect((await back()).url.pathname).toBe('/credentials');
});

test.each([
  ['jörg@example.com', 'JÖRG@example.com'],
  ['max@bücher.example', 'max@xn--bcher-kva.example'],
  ['a@example.com.', 'a@example.com'],
])('%s is invited once, into one group, and signs in also as %s', async (email, other) => {
  const invite = async (emails) =>
    admin.press(await admin.go('/members'), 'Invite', { emails, groups: 'Platform Team' });
  await createVisitor(reacher.url).join(/http[^<]*\/invite\/[^<]*/.exec((await invite(email)).html)[0]);
  expect(textOf(await invite(other))).toContain(`${email} is already a member`);
  expect((await reacher.api('GET', '/groups')).map(({ name }) => name)).toEqual(['platform-team']);
  expect((await admin.go('/signin')).html).not.toContain('type="email"');
  for (const typed of [email, other]) expect((await createVisitor(reacher.url).signIn(typed)).url.pathname).toBe('/');
});

test.skipIf(!hasPostgres)('two stored spellings of one address each sign in as themselves', async () => {
  await Promise.all([joined('twin@example.com'), joined('other@example.com')]);
  await reacher.sql(`update members set email = 'twin@example.com.' where email = 'other@example.com'`);
  for (const email of ['twin@example.com', 'twin@example.com.']) {
    expect((await createVisitor(reacher.url).signIn(email)).html).toContain(`<span>${email}</span>`);
  }
});

test.skipIf(!hasPostgres)('enrolling after ten minutes asks for the password, and blames none', async () => {
  const slow = await joined('slow@example.com');
  const page = await slow.go('/signin/second-factor');
  const app = authenticator(page.html);
  await reacher.sql(
    `update tokens set created_at = now() - interval '11 minutes' where created_by = 'slow@example.com'`,
  );
  const again = await slow.submit(page, { code: app.code() });
  expect(textOf(again)).toContain('give your password too');
  expect(await reacher.api('GET', '/audit?member=slow@example.com&outcome=refused')).toEqual([]);
  expect(textOf(await slow.submit(again, { code: app.code(), current: PASSWORD }))).toContain(
    'Save your recovery codes',
  );
});
