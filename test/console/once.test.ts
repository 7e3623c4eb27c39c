import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { authenticator, recoveryCodesIn } from '../support/authenticator.ts';
import { formWith, textOf } from '../support/html-form.ts';
import { registerClient } from '../support/oauth.ts';
import { hasPostgres, OWNER, postgresSettings, startReacher } from '../support/reacher.ts';
import { createVisitor, PASSWORD } from '../support/visitor.ts';

let reacher, admin;
const copyOn = ({ html }) => /<pre class="copy">(.*?)<\/pre>/s.exec(html)?.[1];
const count = async (action) => (await reacher.sql(`select 1 from audit where action = '${action}'`)).length;

/** A double click, and then a reload. None may fail. */
async function thrice(visitor, page, label, typed) {
  const press = () => visitor.press(page, label, typed);
  const pages = [...(await Promise.all([press(), press()])), await press()];
  expect(
    pages.map(({ status, html }) => (status === 200 ? status : textOf(html))),
    label,
  ).toEqual([200, 200, 200]);
  return pages;
}
function theOne(values) {
  expect(values).toEqual(values.map(() => values[0]));
  expect(values[0]).toBeTruthy();
  return values[0];
}

beforeAll(async () => {
  reacher = await startReacher();
  admin = createVisitor(reacher.url);
  await admin.join(reacher.ownerLink);
});
afterAll(() => reacher.stop());

describe('a double click and a reload give the result of one click', () => {
  test('from Invite, through Set password and the second factor, to a reset link', async () => {
    const email = 'new@example.com';
    const link = theOne((await thrice(admin, await admin.go('/members'), 'Invite', { emails: email })).map(copyOn));
    const member = createVisitor(reacher.url);
    const joined = await thrice(member, await member.go(link), 'Set password', {
      password: PASSWORD,
      confirm: PASSWORD,
    });
    expect(theOne(joined.map(({ url }) => url.pathname))).toBe('/');

    const enrolment = await member.go('/signin/second-factor');
    const codesOn = (pages) => theOne(pages.map(({ html }) => recoveryCodesIn(html)));
    const first = codesOn(await thrice(member, enrolment, 'Turn on', { code: authenticator(enrolment.html).code() }));
    const account = await member.go('/account');
    const codes = codesOn(await thrice(member, account, 'New recovery codes', { current: PASSWORD, code: first[0] }));

    const elsewhere = createVisitor(reacher.url);
    const [asked] = await thrice(elsewhere, await elsewhere.go('/signin'), 'Sign in', { email, password: PASSWORD });
    const entered = await thrice(elsewhere, asked, 'Continue', { code: codes[0] });
    expect(theOne(entered.map(({ url }) => url.pathname))).toBe('/');
    expect(textOf((await elsewhere.go('/account')).html)).toContain('9 recovery codes left');

    const question = await admin.press(await admin.go(`/members/${email}`), 'Reset their password…');
    const reset = theOne((await thrice(admin, question, 'Make the link')).map(copyOn));
    expect((await createVisitor(reacher.url).go(reset)).status).toBe(200);
    expect([await count('member.add'), await count('member.reset')]).toEqual([1, 1]);
  });

  test('on a new token and Revoke, and the token is not stored in the clear', async () => {
    const pages = await thrice(admin, await admin.go('/clients'), 'Create token', { name: 'once' });
    const token = theOne(pages.map(copyOn));
    expect(await reacher.api('GET', `/tokens?member=${OWNER}`)).toMatchObject([{ name: 'once' }]);
    const stored = await reacher.sql(
      `select encode(answer, 'escape') as text from sent_forms where answer is not null`,
    );
    expect(stored.length).toBeGreaterThan(0);
    expect(stored.filter(({ text }) => text.includes(token) || text.includes('<html'))).toEqual([]);
    await thrice(admin, pages[0], 'Revoke');
    expect((await reacher.rpc(token, 'ping')).status).toBe(401);
  });

  test('on Add, Approve and Remove', async () => {
    const owner = await reacher.member(OWNER);
    const origin = 'http://127.0.0.1:9';
    const typed = { name: 'api', origin, auth: 'none', audience: 'everyone', level: 'ask' };
    await thrice(admin, await admin.go('/connections?preset='), 'Add connection', typed);
    const { approval_url } = await owner.call('fetch_external', { url: `${origin}/x`, method: 'POST' });
    expect(textOf((await thrice(admin, await admin.go(approval_url), 'Approve once'))[2].html)).toContain('Approved.');
    await thrice(admin, await admin.press(await admin.go('/connections/api'), 'Remove this connection…'), 'Remove');
    expect([await count('rule.add'), await count('connection.remove')]).toEqual([1, 1]);
  });

  test('on Upload', async () => {
    const { action, fields } = formWith(await admin.go('/files'), 'Upload');
    const body = new FormData();
    for (const name of ['csrf', '_once']) body.set(name, fields[name]);
    body.set('file', new Blob(['x'.repeat(20_000)]), 'a.txt');
    await thrice({ press: () => admin.go(action, { method: 'POST', body }) }, undefined, 'Upload');
    expect((await admin.go('/files')).html.match(/>a\.txt</g)).toHaveLength(1);
  });

  test('on Allow, which makes one grant', async () => {
    const client = await registerClient(reacher.url);
    const consent = await admin.go(client.authorizeUrl());
    const { url } = await admin.press(consent, 'Allow');
    const late = await admin.press(consent, 'Allow');
    expect(textOf(late.html)).toContain('already been answered');
    expect(await client.redeem(url.searchParams.get('code'))).toMatchObject({ status: 200 });
    expect(await reacher.api('GET', '/grants')).toHaveLength(1);
  });
});

test('a form that is changed, or that failed, is sent anew', async () => {
  const page = await admin.go('/hosts');
  const add = async (name) =>
    (await admin.press(page, 'Add host', { name, address: 'a', via: name === 'b' ? 'a' : '' })).status;
  expect([await add('b'), await add('a'), await add('b')]).toEqual([400, 200, 200]);
  expect(await reacher.api('GET', '/hosts')).toHaveLength(2);
});

test('a reload shows a token neither after its session has ended nor much later, and makes no other', async () => {
  const member = createVisitor(reacher.url);
  await member.join((await reacher.api('POST', '/members', { email: 'late@example.com' })).link);
  const page = await member.go('/clients');
  const reload = () => member.press(page, 'Create token', { name: 'late' });
  const token = copyOn(await reload());
  await reacher.sql(`update tokens set expires_at = now() where kind = 'session' and member_id =
    (select id from members where email = 'late@example.com')`);
  expect(await reload()).toMatchObject({ url: { pathname: '/signin' }, html: expect.not.stringContaining(token) });
  await reacher.sql(
    `update sent_forms set sent_at = sent_at - interval '11 minutes', expires_at = expires_at - interval '11 minutes'`,
  );
  expect(textOf((await reload()).html)).toContain('This form was already sent');
  expect(await reacher.api('GET', '/tokens?member=late@example.com')).toHaveLength(1);
});

test('a stranger stores nothing', async () => {
  const stranger = createVisitor(reacher.url);
  const before = await reacher.sql('select key from sent_forms');
  const page = await stranger.go('/signin');
  for (const path of ['/signin', '/signout', '/members']) await stranger.submit(page, { _once: path }, path);
  expect(before).toEqual(expect.arrayContaining(await reacher.sql('select key from sent_forms')));
});

test.skipIf(!hasPostgres)('two clicks that reach two replicas make one token', async () => {
  const env = await postgresSettings();
  const one = await startReacher({ env });
  onTestFinished(() => one.stop());
  const other = await startReacher({ env });
  onTestFinished(() => other.stop());
  const visitors = [createVisitor(one.url), createVisitor(other.url)];
  await visitors[0].join(new URL(other.ownerLink).pathname);
  for (const cookie of visitors[0].cookies) visitors[1].cookies.set(...cookie);
  const page = await visitors[0].go('/clients');
  const clicks = [one, other].map(({ url }, n) =>
    visitors[n].press({ ...page, url }, 'Create token', { name: 'both' }),
  );
  theOne((await Promise.all(clicks)).map(copyOn));
  expect(await one.api('GET', '/tokens')).toHaveLength(1);
});

test("a note's text is given back once its session has ended, but not to a form from another site", async () => {
  const writer = createVisitor(reacher.url);
  await writer.join((await reacher.api('POST', '/members', { email: 'writer@example.com' })).link);
  const [page, typed] = [await writer.go('/notes/new'), { title: 'Long', content: 'an hour of work' }];
  await reacher.api('PATCH', '/members/writer@example.com', { disabled: true });
  expect(copyOn(await writer.press(page, 'Save', typed))).toBe(typed.content);
  writer.cookies.delete('reacher_session');
  expect(copyOn(await writer.press(page, 'Save', typed))).toBe(typed.content);
  const foreign = { method: 'POST', body: new URLSearchParams(typed), headers: { origin: 'https://other.example' } };
  expect(await writer.go('/notes/new', foreign)).toMatchObject({
    status: 403,
    html: expect.not.stringContaining('hour'),
  });
});
