// Tokens in the shapes that Entra ID, Okta and Google document, signed by a provider on loopback.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CLIENT, startIdentityProvider } from '../support/identity-provider.ts';
import { certificate, sendJson, startUpstream } from '../support/loopback.ts';
import { startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

const GOOGLE = 'https://accounts.google.com';
let idp, reacher;

async function statusWith(at, claims) {
  const token = await idp.sign({ iss: idp.issuer, aud: `${at.url}/mcp`, exp: 4e9, scp: 'access', ...claims });
  return (await at.rpc(token, 'ping')).status;
}

async function signsIn(sub, email) {
  const visitor = createVisitor(reacher.url);
  idp.as(sub, { email });
  const away = await visitor.submit(await visitor.go('/signin'), {}, '/signin/sso');
  await visitor.go(await idp.authorize(away.url));
  return visitor.cookies.has('reacher_session');
}

beforeAll(async () => {
  idp = await startIdentityProvider();
  reacher = await startReacher({
    env: {
      REACHER_OAUTH_ISSUER: idp.issuer,
      REACHER_OAUTH_SCOPES: 'api://app/access offline_access',
      REACHER_OIDC_ISSUER: idp.issuer,
      REACHER_OIDC_CLIENT_ID: CLIENT.id,
      REACHER_OIDC_CLIENT_SECRET: CLIENT.secret,
      REACHER_SIGNIN_DOMAINS: 'example.com',
    },
  });
  idp.serve(reacher.url);
});
afterAll(() => Promise.all([reacher.stop(), idp.stop()]));

test("Entra ID's short scope and its xms_edov are accepted", async () => {
  const claims = { sub: 'entra', email: 'entra@example.com', xms_edov: '1' };
  expect(await statusWith(reacher, claims)).toBe(200);
  expect(await statusWith(reacher, { ...claims, scp: 'app other' })).toBe(403);
});

test("Okta's ID token and access token are one member", async () => {
  expect(await signsIn('00u1', 'okta@example.com')).toBe(true);
  expect(await statusWith(reacher, { sub: 'okta@example.com', uid: '00u1' })).toBe(200);
  expect(await statusWith(reacher, { sub: 'okta@example.com', uid: '00u2' })).toBe(401);
  expect(await statusWith(reacher, { sub: '00u1', uid: '00u2' })).toBe(401);
});

test('a member who was linked by their Okta login moves to their id', async () => {
  const email = 'earlier@example.com';
  expect(await statusWith(reacher, { sub: email, email, email_verified: true })).toBe(200);
  expect(await statusWith(reacher, { sub: email, uid: '00u3' })).toBe(200);
  expect(await signsIn('00u3', email)).toBe(true);
  expect(await statusWith(reacher, { sub: email, uid: '00u4' })).toBe(401);
});

test('Google links an invited address only where it runs the mailbox', async () => {
  const [tls, keys] = [certificate(), await (await fetch(`${idp.issuer}/jwks`)).json()];
  const site = await startUpstream((_, response) => sendJson(response, keys), tls);
  const google = await startReacher({
    env: { REACHER_OAUTH_ISSUER: GOOGLE, REACHER_OAUTH_JWKS_URL: site.origin, REACHER_CA_FILE: tls.path },
  });
  const as = (email, more) => statusWith(google, { iss: GOOGLE, sub: email, email, email_verified: true, ...more });
  for (const email of ['a@example.com', 'a@gmail.com']) await google.member(email);
  const statuses = [
    await as('a@example.com'),
    await as('a@gmail.com'),
    await as('a@example.com', { hd: 'example.com' }),
  ];
  const log = JSON.stringify(await google.api('GET', '/audit'));
  await Promise.all([google.stop(), site.stop()]);
  expect(statuses).toEqual([401, 200, 200]);
  expect(log).toContain('Google does not vouch');
});
