import { decodeJwt, generateKeyPair, importJWK, SignJWT, UnsecuredJWT } from 'jose';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openKeyring } from '../../server/vault/keyring.ts';
import { registerClient } from '../support/oauth.ts';
import { hasPostgres, OWNER, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

const MCP_SECRET = 'a-secret-of-at-least-32-characters';

describe.skipIf(!hasPostgres)('bearer tokens', () => {
  let reacher, visitor, claims, serverKey;
  const statusWith = async (token) => (await reacher.rpc(token, 'ping')).status;
  const sign = (changes, key = serverKey, header = {}) =>
    new SignJWT({ ...claims, ...changes }).setProtectedHeader({ alg: 'ES256', typ: 'at+jwt', ...header }).sign(key);

  beforeAll(async () => {
    reacher = await startReacher({ env: { MCP_SECRET } });
    visitor = createVisitor(reacher.url);
    await visitor.join(reacher.ownerLink);
    claims = decodeJwt((await (await registerClient(reacher.url)).connect(visitor)).access_token);
    const { signing } = openKeyring(
      Buffer.from(reacher.env.REACHER_MASTER_KEY, 'base64'),
      await reacher.sql('select * from keys'),
    );
    serverKey = await importJWK(JSON.parse(signing.toString()));
  });
  afterAll(() => reacher.stop());

  test("the same claims signed anew with the server's key pass", async () => {
    expect(await statusWith(await sign({}))).toBe(200);
  });

  test.each([
    ['forged', async () => sign({}, (await generateKeyPair('ES256')).privateKey)],
    ['expired', () => sign({ exp: claims.iat - 1 })],
    ['without an expiry', () => sign({ exp: undefined })],
    ['for another audience', () => sign({ aud: 'https://other.example/mcp' })],
    ['from another issuer', () => sign({ iss: 'https://other.example' })],
    ["on another member's grant", () => sign({ sub: crypto.randomUUID() })],
    ['not an access token', () => sign({}, serverKey, { typ: 'JWT' })],
    ['alg: none', () => new UnsecuredJWT(claims).encode()],
    ['alg: HS256', () => sign({}, Buffer.alloc(32), { alg: 'HS256' })],
    ['an unknown personal token', () => `rch_mcp_${'a'.repeat(43)}`],
  ])('a token that is %s is refused', async (_, make) => {
    const response = await reacher.rpc(await make(), 'ping');
    expect(response.status).toBe(401);
    expect(response.headers.get('www-authenticate')).toContain('error="invalid_token"');
  });

  test('a token without the scope gets 403', async () => {
    const response = await reacher.rpc(await sign({ scope: 'other' }), 'ping');
    expect(response.status).toBe(403);
    expect(response.headers.get('www-authenticate')).toContain('error="insufficient_scope"');
  });

  test('a personal token is stored hashed, notes its use, and ends when it expires or is revoked', async () => {
    const make = () => reacher.api('POST', '/tokens', { member: OWNER });
    const [expiring, revoked] = [await make(), await make()];
    expect([await statusWith(expiring.token), await statusWith(revoked.token)]).toEqual([200, 200]);
    expect((await reacher.api('GET', '/tokens')).find(({ id }) => id === expiring.id).lastUsedAt).not.toBeNull();
    expect(JSON.stringify(await reacher.sql('select * from tokens'))).not.toContain(expiring.token);
    await reacher.sql('update tokens set expires_at = now() - interval $$1 second$$ where id = $1', [expiring.id]);
    await reacher.cli(['token', 'remove', revoked.id]);
    expect([await statusWith(expiring.token), await statusWith(revoked.token)]).toEqual([401, 401]);
  });

  test('MCP_SECRET works in the header only', async () => {
    expect(await statusWith(MCP_SECRET)).toBe(200);
    expect((await fetch(`${reacher.url}/mcp?token=${MCP_SECRET}`, { method: 'POST' })).status).toBe(401);
  });

  test('each kind of token opens one thing', async () => {
    const forMcp = (await reacher.member(OWNER)).token;
    const { token: forApi } = await reacher.api('POST', '/tokens', { member: OWNER, admin: true });
    const session = visitor.cookies.get('reacher_session');
    for (const token of [forMcp, MCP_SECRET, await sign({}), session]) {
      await expect(reacher.api('GET', '/members', undefined, token)).rejects.toMatchObject({ status: 401 });
    }
    expect([await statusWith(forApi), await statusWith(session)]).toEqual([401, 401]);
    const impostor = createVisitor(reacher.url);
    impostor.cookies.set('reacher_session', forMcp);
    expect((await impostor.go('/')).url.pathname).toBe('/signin');
  });
});
