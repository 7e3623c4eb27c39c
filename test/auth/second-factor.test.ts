import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { authenticator, recoveryCodesIn } from '../support/authenticator.ts';
import { registerClient } from '../support/oauth.ts';
import { hasPostgres, OWNER, STORES, startReacher } from '../support/reacher.ts';
import { createVisitor, PASSWORD } from '../support/visitor.ts';

const ENROL = '/signin/second-factor';
let reacher;
const stranger = () => createVisitor(reacher.url);
const landing = async (visitor) => (await visitor.go('/')).url.pathname;

async function joined(email) {
  const visitor = stranger();
  await visitor.join((await reacher.member(email)).link);
  return visitor;
}

async function enrolled(email) {
  const visitor = await joined(email);
  const page = await visitor.go(ENROL);
  const app = authenticator(page.html);
  const used = app.code();
  return { email, visitor, app, used, codes: recoveryCodesIn((await visitor.submit(page, { code: used })).html) };
}

/** Gives the password, and returns a function that gives a code and says where that led. */
async function halfway(email) {
  const visitor = stranger();
  const page = await visitor.signIn(email);
  const give = (code) =>
    visitor.submit(page, { code }).then(({ status, url }) => (status === 200 ? url.pathname : status));
  return Object.assign(give, { visitor });
}

function running(store) {
  beforeAll(async () => {
    reacher = await startReacher({ store });
  });
  afterAll(() => reacher.stop());
}

describe.each(STORES)('on %s', (store) => {
  running(store);

  test('a code and a recovery code each work once, also when given twice at once', async () => {
    const { email, app, used, codes } = await enrolled('once@example.com');
    expect(codes).toHaveLength(10);
    for (const typed of [app.code(1).replace(/.../, ' $& '), codes[0].toUpperCase().replaceAll('-', ' ')]) {
      const both = [await halfway(email), await halfway(email)];
      expect(await landing(both[0].visitor)).toBe('/signin/code');
      expect((await Promise.all(both.map((give) => give(typed)))).sort()).toEqual(['/', 401]);
    }
    expect(await (await halfway(email))(used)).toBe(401);
    expect(await reacher.api('GET', `/sign-in-methods?member=${email}`)).toMatchObject([{ recoveryCodes: 9 }]);
  });
});

describe.skipIf(!hasPostgres)('local accounts', () => {
  running('postgres');
  const change = async (visitor, fields) =>
    visitor.submit(await visitor.go('/account'), { current: PASSWORD, ...fields });

  test('the secret and the recovery codes are nowhere in the clear', async () => {
    const { app, codes } = await enrolled('sealed@example.com');
    const stored = JSON.stringify(
      await reacher.sql('select s::text from second_factors s union select a::text from audit a'),
    );
    expect(stored).toContain('totp.enrol');
    for (const secret of [app.key, app.hex, codes[0], codes[0].replaceAll('-', '')]) {
      expect(stored + reacher.output()).not.toContain(secret);
    }
  });

  test('guesses are throttled, in parallel and across sessions, until a new enrolment', async () => {
    const { email, app } = await enrolled('guessed@example.com');
    const give = await halfway(email);
    const statuses = await Promise.all(Array.from({ length: 7 }, (_, i) => give(app.code(5 + i))));
    expect(statuses.sort()).toEqual([401, 401, 401, 401, 401, 429, 429]);
    expect(await (await halfway(email))(app.code(1))).toBe(429);
    expect(await reacher.api('GET', `/audit?action=signin.totp&member=${email}`)).toMatchObject(
      Array(5).fill({ kind: 'signin', outcome: 'refused', detail: { address: '127.0.0.1' } }),
    );

    const visitor = stranger();
    await visitor.join((await reacher.api('POST', `/members/${email}/reset`, { secondFactor: true })).link);
    const page = await visitor.go(ENROL);
    const replaced = authenticator(page.html);
    await visitor.submit(page, { code: replaced.code() });
    expect(await (await halfway(email))(replaced.code(1))).toBe('/');
  });

  test('the password alone can neither enrol another app nor remove this one', async () => {
    const { email, codes } = await enrolled('half@example.com');
    const { visitor } = await halfway(email);
    const page = await visitor.go(ENROL);
    expect(page.url.pathname).toBe('/signin/code');
    await visitor.submit(page, { change: 'remove', current: PASSWORD, code: codes[0] }, '/account');
    expect(await landing(visitor)).toBe('/signin/code');
  });

  test('enrolling keeps its key across a typo, asks an older session for the password, and ends the others', async () => {
    const [visitor, other] = [await joined('older@example.com'), stranger()];
    await other.signIn('older@example.com');
    await reacher.sql(`update tokens set created_at = now() - interval '1 hour'`);
    const page = await visitor.go(ENROL);
    const app = authenticator(page.html);
    expect((await visitor.submit(page, { code: app.code() })).html).toContain('give your password too');
    const mistyped = await visitor.submit(page, { code: app.code(), current: 'not the password' });
    expect(mistyped.html).toContain('not your current password');
    expect((await visitor.submit(page, { code: '1', current: PASSWORD })).html).toContain(app.key);
    expect((await visitor.submit(page, { code: app.code(), current: PASSWORD })).html).toContain('recovery codes');
    expect([await landing(visitor), await landing(other)]).toEqual(['/', '/signin']);
  });

  test('new recovery codes end the old, and removal lets in nobody who was halfway', async () => {
    const { email, visitor, codes } = await enrolled('removed@example.com');
    const waiting = await halfway(email);
    const [renewed] = recoveryCodesIn((await change(visitor, { change: 'recovery-codes', code: codes[0] })).html);
    expect((await change(visitor, { change: 'remove', code: codes[1] })).status).toBe(401);
    expect((await change(visitor, { change: 'remove', code: renewed, current: 'wrong' })).status).toBe(401);
    expect((await change(visitor, { change: 'remove', code: renewed })).html).toContain('second factor is off');
    expect(await landing(waiting.visitor)).toBe('/signin');
    expect((await stranger().signIn(email)).url.pathname).toBe('/');
  });

  test('changing the password needs the current one, and ends the other sessions', async () => {
    const [visitor, other] = [await joined('changed@example.com'), stranger()];
    await other.signIn('changed@example.com');
    const fields = { change: 'password', password: 'another long password', confirm: 'another long password' };
    expect((await change(visitor, { ...fields, current: 'wrong' })).status).toBe(401);
    expect((await change(visitor, fields)).html).toContain('password is changed');
    expect([await landing(visitor), await landing(other)]).toEqual(['/', '/signin']);
    expect((await other.signIn('changed@example.com', fields.password)).url.pathname).toBe('/');
  });

  test("a reset on the server keeps the second factor unless asked; another admin's clears it", async () => {
    const { token } = await reacher.api('POST', '/tokens', { member: OWNER, admin: true });
    const reset = (email, body, as) => reacher.api('POST', `/members/${email}/reset`, body, as);
    const after = async (link) => (await stranger().join(link.trim())).url.pathname;
    const [a, b] = [await enrolled('reset-a@example.com'), await enrolled('reset-b@example.com')];
    expect(await after((await reset(a.email, {})).link)).toBe('/signin/code');
    expect(await after((await reacher.cli(`member reset ${a.email} --second-factor`)).stdout)).toBe('/');
    expect(await after((await reset(b.email, {}, token)).link)).toBe('/');
    await expect(reset(OWNER, { secondFactor: true }, token)).rejects.toMatchObject({ status: 403 });
  });

  test('the links that an admin made end with their role', async () => {
    const { email } = await reacher.member('admin@example.com', { role: 'admin' });
    const { token } = await reacher.api('POST', '/tokens', { member: email, admin: true });
    const { link } = await reacher.api('POST', '/members', { email: 'spare@example.com', role: 'admin' }, token);
    await reacher.api('PATCH', `/members/${email}`, { disabled: true });
    expect((await fetch(link)).status).toBe(404);
  });

  test('once required, a session opens no page and gives no consent before enrolling', async () => {
    const [visitor, client] = [await joined('forced@example.com'), await registerClient(reacher.url)];
    const consent = await visitor.go(client.authorizeUrl());
    await reacher.api('PATCH', '/team', { requireTotp: true });
    expect(await landing(visitor)).toBe(ENROL);
    expect((await visitor.submit(consent, { decision: 'allow' })).url.pathname).toBe(ENROL);
    const page = await visitor.go(consent.url);
    const saved = await visitor.submit(page, { code: authenticator(page.html).code() });
    expect(saved.html).toContain(`href="${consent.url.pathname}"`);
    expect((await visitor.submit(consent, { decision: 'allow' })).url.searchParams.has('code')).toBe(true);
    await change(visitor, { change: 'remove', code: recoveryCodesIn(saved.html)[0] });
    expect(await landing(visitor)).toBe(ENROL);
  });
});
