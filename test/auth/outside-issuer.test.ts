import { decodeJwt, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { startIdentityProvider } from '../support/identity-provider.ts';
import { registerClient } from '../support/oauth.ts';
import { OWNER, startReacher } from '../support/reacher.ts';

const COOLDOWN_MS = 5_000;
let idp, reacher, claims;
const statusWith = async (token) => (await reacher.rpc(token, 'ping')).status;

async function tokenFor(sub, person, scope = 'mcp') {
  idp.as(sub, person);
  const client = await registerClient(idp.issuer, { application_type: 'native', grant_types: ['authorization_code'] });
  const back = await idp.authorize(client.authorizeUrl({ scope, resource: `${reacher.url}/mcp` }));
  return (await client.redeem(back.searchParams.get('code'))).access_token;
}

beforeAll(async () => {
  idp = await startIdentityProvider();
  reacher = await startReacher({
    env: {
      REACHER_OAUTH_ISSUER: `${idp.issuer}/.well-known/openid-configuration`,
      REACHER_OAUTH_SCOPES: 'mcp',
      REACHER_OAUTH_GROUPS_CLAIM: 'groups',
      REACHER_SIGNIN_DOMAINS: 'example.com',
    },
  });
  idp.serve(reacher.url);
  claims = decodeJwt(await tokenFor('member', { email: 'member@example.com' }));
});
afterAll(() => Promise.all([reacher.stop(), idp.stop()]));

test('while the keys cannot be read a token gets 503, not 401, and service resumes by itself', async () => {
  const token = await idp.sign(claims);
  idp.down = true;
  expect(await statusWith(token)).toBe(503);
  idp.down = false;
  vi.setSystemTime(Date.now() + COOLDOWN_MS);
  expect(await statusWith(token)).toBe(200);
});

test('clients are sent to the issuer, and the built-in server is off', async () => {
  const metadata = await (await fetch(`${reacher.url}/.well-known/oauth-protected-resource/mcp`)).json();
  expect(metadata).toMatchObject({ authorization_servers: [idp.issuer], scopes_supported: ['mcp'] });
  for (const path of ['/.well-known/oauth-authorization-server', '/oauth/authorize']) {
    expect((await fetch(reacher.url + path)).status).toBe(404);
  }
  expect(await statusWith((await reacher.member(OWNER)).token)).toBe(200);
});

test('a token acts as its member, until the very call after they are disabled', async () => {
  const email = 'caller@example.com';
  const token = await tokenFor('caller', { email });
  await reacher.call(token, 'fetch_external', { url: 'http://127.0.0.1:9/' });
  const rows = JSON.parse((await reacher.cli('audit list --json')).stdout);
  expect(rows).toContainEqual(expect.objectContaining({ action: 'fetch_external', member: email }));
  await reacher.api('PATCH', `/members/${email}`, { disabled: true });
  expect(await statusWith(token)).toBe(401);
});

test.each([
  ['expired', () => idp.sign({ ...claims, exp: claims.iat - 1 })],
  ['without an expiry', () => idp.sign({ ...claims, exp: undefined })],
  ['for another audience', () => idp.sign({ ...claims, aud: 'https://other.example/mcp' })],
  ['from another issuer', () => idp.sign({ ...claims, iss: 'https://other.example' })],
  ['an ID token', () => idp.sign({ ...claims, scope: undefined }, { typ: 'JWT' })],
  ['bound to a key', () => idp.sign({ ...claims, cnf: { jkt: 'x' } })],
  ["another subject's with a member's address", () => idp.sign({ ...claims, sub: 'other' })],
  ["a stranger's", () => tokenFor('stranger', { email: 'a@other.example' })],
  ['of an unverified address', () => tokenFor('unverified', { email: OWNER, email_verified: false })],
  ['alg: none', () => new UnsecuredJWT(claims).encode()],
  ['alg: HS256', () => new SignJWT(claims).setProtectedHeader({ alg: 'HS256' }).sign(Buffer.alloc(32))],
  [
    'forged',
    async () =>
      new SignJWT(claims).setProtectedHeader({ alg: 'RS256' }).sign((await generateKeyPair('RS256')).privateKey),
  ],
])('a token that is %s is refused', async (_, make) => {
  expect(await statusWith(await make())).toBe(401);
});

test('the scope is required, in either spelling', async () => {
  expect(await statusWith(await tokenFor('member', { email: claims.email }, 'other'))).toBe(403);
  expect(await statusWith(await idp.sign({ ...claims, scope: undefined, scp: ['mcp'] }, { typ: 'JWT' }))).toBe(200);
});

test('an older token does not bring back a group', async () => {
  const email = 'grouped@example.com';
  const groupsAfter = async (age, groups) => {
    await statusWith(await idp.sign({ ...claims, sub: 'grouped', email, iat: claims.iat - age, groups }));
    return (await reacher.api('GET', '/members')).find((it) => it.email === email).groups;
  };
  expect([await groupsAfter(30, ['ops']), await groupsAfter(10, []), await groupsAfter(20, ['ops'])]).toEqual([
    ['ops'],
    [],
    [],
  ]);
});

test('after a key rotation the new key is fetched, and the withdrawn one signs nothing', async () => {
  const old = await idp.sign({ ...claims, jti: 'never seen' });
  idp.rotate();
  const token = await tokenFor('member', { email: claims.email });
  // The first test read the keys at a time one cooldown ahead.
  vi.setSystemTime(Date.now() + 2 * COOLDOWN_MS);
  expect(await statusWith(token)).toBe(200);
  expect(await statusWith(old)).toBe(401);
});
