import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CLIENT, startIdentityProvider } from '../support/identity-provider.ts';
import { registerClient } from '../support/oauth.ts';
import { startReacher } from '../support/reacher.ts';
import { createVisitor, PASSWORD } from '../support/visitor.ts';

let idp, reacher;
const memberOf = async (email) => (await reacher.api('GET', '/members')).find((it) => it.email === email);

function withCompany(env) {
  beforeAll(async () => {
    idp = await startIdentityProvider();
    const oidc = {
      REACHER_OIDC_ISSUER: idp.issuer,
      REACHER_OIDC_CLIENT_ID: CLIENT.id,
      REACHER_OIDC_CLIENT_SECRET: CLIENT.secret,
    };
    reacher = await startReacher({ env: { ...oidc, ...env } });
    idp.serve(reacher.url);
  });
  afterAll(() => Promise.all([reacher.stop(), idp.stop()]));
}

/** Presses the provider's button on the sign-in page that `start` leads to, and returns the way back. */
async function callbackFor(visitor, start = '/signin') {
  const page = await visitor.go(start);
  const away = await visitor.submit(page, {}, /action="(\/signin\/sso[^"]*)"/.exec(page.html)[1]);
  return idp.authorize(away.url);
}

async function signIn(sub, claims, start) {
  const visitor = createVisitor(reacher.url);
  idp.as(sub, claims);
  const page = await visitor.go(await callbackFor(visitor, start));
  return { ...page, visitor, signedIn: visitor.cookies.has('reacher_session') };
}

const refusal = (text) => ({ signedIn: false, html: expect.stringContaining(text) });

describe('beside passwords', () => {
  withCompany({ REACHER_SIGNIN_DOMAINS: ' @Example.com, example.org', REACHER_OIDC_GROUPS_CLAIM: 'groups' });

  test('an allowed domain stands in for an invite, all the way to a token for /mcp', async () => {
    const client = await registerClient(reacher.url);
    const consent = await signIn('new', { email: 'New@Example.com' }, client.authorizeUrl());
    const back = await consent.visitor.submit(consent, { decision: 'allow' });
    const { access_token } = await client.redeem(back.url.searchParams.get('code'));
    expect((await reacher.rpc(access_token, 'ping')).status).toBe(200);
    expect(await memberOf('new@example.com')).toMatchObject({ role: 'member', status: 'active' });
  });

  test('a sign-in that fails once still leads on to the consent page', async () => {
    const visitor = createVisitor(reacher.url);
    idp.as('twice', { email: 'twice@example.com' });
    const callback = new URL(await callbackFor(visitor, (await registerClient(reacher.url)).authorizeUrl()));
    callback.searchParams.delete('code');
    callback.searchParams.set('error', 'temporarily_unavailable');
    expect((await visitor.go(await callbackFor(visitor, callback))).url.pathname).toMatch(/^\/consent\//);
  });

  test("an invited address is found in the provider's spelling of it", async () => {
    await reacher.member('max@bücher.example');
    expect((await signIn('max', { email: 'max@xn--bcher-kva.example' })).signedIn).toBe(true);
    expect(await memberOf('max@bücher.example')).toMatchObject({ status: 'active' });
  });

  test.each(['a@other.example', 'a@sub.example.com', 'a@notexample.com'])('%s needs an invite', async (email) => {
    expect(await signIn(email, { email })).toMatchObject({ status: 403, ...refusal('not a member') });
    expect(await memberOf(email)).toBeUndefined();
    const { link } = await reacher.member(email);
    expect((await signIn(email, { email })).signedIn).toBe(true);
    expect((await fetch(link)).status).toBe(404);
  });

  test.each([false, 'false', undefined])('email_verified: %s opens no account', async (email_verified) => {
    expect(await signIn('unverified', { email: 'owner@localhost', email_verified })).toMatchObject(
      refusal('not verified'),
    );
  });

  test('a member is their subject, whatever address it has now', async () => {
    await signIn('first', { email: 'pinned@example.com' });
    expect(await signIn('second', { email: 'pinned@example.com' })).toMatchObject(refusal('another account'));
    const { visitor } = await signIn('first', { email: 'owner@localhost' });
    expect((await visitor.go('/account')).html).toContain('sign in as pinned@example.com');
    await reacher.api('POST', '/members/pinned@example.com/reset', { identity: true });
    expect((await signIn('second', { email: 'pinned@example.com' })).signedIn).toBe(true);
  });

  test("the claim's groups come and go, and an admin's stay", async () => {
    const email = 'grouped@example.com';
    await reacher.member(email, { groups: ['oncall'] });
    await signIn('grouped', { email, groups: ['Platform Team', '/eng/ops'] });
    expect((await memberOf(email)).groups).toEqual(['eng-ops', 'oncall', 'platform-team']);
    await signIn('grouped', { email });
    expect((await memberOf(email)).groups).toEqual(['oncall']);
  });

  test('a group that an admin took away comes back while the claim has it', async () => {
    const claims = { email: 'contractor@example.com', groups: ['contractors'] };
    await signIn('contractor', claims);
    await reacher.api('DELETE', '/groups/contractors');
    await signIn('contractor', claims);
    expect((await memberOf(claims.email)).groups).toEqual(['contractors']);
  });

  test('no grant or token outlasts the days for which the provider is believed', async () => {
    const { email } = await reacher.member('leaver@example.com', { role: 'admin' });
    const { visitor } = await signIn('leaver', { email });
    await (await registerClient(reacher.url)).connect(visitor);
    const page = await visitor.submit(await visitor.go('/clients'), { name: 'long', days: '365', admin: 'true' });
    await visitor.submit(page, { name: 'short', days: '7' });
    const daysLeft = async (path) =>
      (await reacher.api('GET', `${path}?member=${email}`)).map(({ expiresAt }) =>
        Math.round((new Date(expiresAt) - Date.now()) / 86_400_000),
      );
    expect([await daysLeft('/grants'), await daysLeft('/tokens')]).toEqual([[30], [7, 30, 90]]);
    const [token] = /rch_admin_[\w-]+/.exec(page.html);
    await expect(reacher.api('POST', '/tokens', { admin: true }, token)).rejects.toThrow('another token');
  });

  test('whoever opened the invite first is out once the real person arrives', async () => {
    const { email, link, token } = await reacher.member('awaited@example.com');
    const squatter = createVisitor(reacher.url);
    await squatter.join(link);
    await signIn('awaited', { email });
    expect((await squatter.go('/')).url.pathname).toBe('/signin');
    expect([(await squatter.signIn(email)).status, (await reacher.rpc(token, 'ping')).status]).toEqual([401, 401]);
  });

  test('a disabled member stays out, and the refusal is audited', async () => {
    await signIn('left', { email: 'left@example.com' });
    await reacher.api('PATCH', '/members/left@example.com', { disabled: true });
    expect(await signIn('left', { email: 'left@example.com' })).toMatchObject(refusal('is disabled'));
    expect((await reacher.cli('audit list --json')).stdout).toContain('left@example.com is disabled');
  });

  test('an answer works once, and only in the browser that asked', async () => {
    idp.as('once', { email: 'once@example.com' });
    const [asker, other] = [createVisitor(reacher.url), createVisitor(reacher.url)];
    const callback = await callbackFor(asker);
    await callbackFor(other);
    expect((await other.go(callback)).status).toBe(401);
    other.cookies.set('reacher_sso', asker.cookies.get('reacher_sso'));
    expect((await asker.go(callback)).url.pathname).toBe('/');
    expect((await other.go(callback)).html).toContain('invalid_grant');
    expect(other.cookies.has('reacher_session')).toBe(false);
  });

  test('sign-in goes on across a key rotation', async () => {
    expect((await signIn('steady', { email: 'steady@example.com' })).signedIn).toBe(true);
    idp.rotate();
    idp.paths.length = 0;
    expect((await signIn('steady', { email: 'steady@example.com' })).signedIn).toBe(true);
    expect(idp.paths).toContain('/jwks');
  });

  test('a refusal by the provider, and its absence, are named', async () => {
    expect(await signIn(undefined)).toMatchObject(refusal('access_denied'));
    expect(await signIn(undefined)).toMatchObject(refusal('assign you to Reacher'));
    const visitor = createVisitor(reacher.url);
    idp.down = true;
    const page = await visitor.submit(await visitor.go('/signin'), {}, '/signin/sso');
    idp.down = false;
    expect(page).toMatchObject({
      status: 503,
      html: expect.stringContaining('Sign-in with 127.0.0.1 failed: it answered 503'),
    });
    expect(reacher.output()).not.toContain(CLIENT.secret);
  });

  test('a required second factor is left to the provider', async () => {
    await reacher.api('PATCH', '/team', { requireTotp: true });
    expect((await signIn('exempt', { email: 'exempt@example.com' })).url.pathname).toBe('/');
  });
});

describe('with passwords off', () => {
  withCompany({ REACHER_PASSWORDS: 'Off', REACHER_OIDC_CLIENT_AUTH: 'basic', REACHER_OWNER_EMAIL: 'lead@example.com' });

  test('the owner signs in through the provider, and no domain stands in for an invite', async () => {
    expect(reacher.ownerLink).toBeUndefined();
    expect((await signIn('lead', { email: 'lead@example.com' })).signedIn).toBe(true);
    expect(await signIn('other', { email: 'other@example.com' })).toMatchObject(refusal('not a member'));
  });

  test('a link sets no password', async () => {
    const { email, link } = await reacher.member('invited@example.com');
    const visitor = createVisitor(reacher.url);
    const page = await visitor.go(link);
    expect(page.html).not.toContain('type="password"');
    await visitor.submit(page, { password: PASSWORD, confirm: PASSWORD }, link);
    expect(visitor.cookies.has('reacher_session')).toBe(false);
    expect(await reacher.api('GET', `/sign-in-methods?member=${email}`)).toMatchObject([{ password: false }]);
  });
});
