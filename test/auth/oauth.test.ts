import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { certificate, startUpstream } from '../support/loopback.ts';
import { oauthClient, registerClient } from '../support/oauth.ts';
import { hasPostgres, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

let reacher, visitor, client;
const statusWith = async (token) => (await reacher.rpc(token, 'ping')).status;

beforeAll(async () => {
  reacher = await startReacher();
  visitor = createVisitor(reacher.url);
  await visitor.join(reacher.ownerLink);
  client = await registerClient(reacher.url);
});
afterAll(() => reacher.stop());

describe('discovery', () => {
  test('a request without a token is challenged, and the metadata leads to the authorization server', async () => {
    const response = await fetch(`${reacher.url}/mcp`, { method: 'POST' });
    expect(response.status).toBe(401);
    const [, metadataUrl] = /^Bearer resource_metadata="([^"]+)"/.exec(response.headers.get('www-authenticate'));
    for (const url of [metadataUrl, `${reacher.url}/.well-known/oauth-protected-resource`]) {
      expect(await (await fetch(url)).json()).toMatchObject({
        resource: `${reacher.url}/mcp`,
        authorization_servers: [reacher.url],
      });
    }
  });

  test('endpoints follow PUBLIC_URL, whatever the request claims', async () => {
    const headers = { 'x-forwarded-host': 'evil.example', 'x-forwarded-proto': 'https' };
    expect(
      await (await fetch(`${reacher.url}/.well-known/oauth-authorization-server`, { headers })).json(),
    ).toMatchObject({
      issuer: reacher.url,
      token_endpoint: `${reacher.url}/oauth/token`,
      code_challenge_methods_supported: ['S256'],
      client_id_metadata_document_supported: true,
      token_endpoint_auth_methods_supported: expect.arrayContaining(['none']),
    });
  });
});

describe('authorization', () => {
  test("a resource's scheme and host may be in capitals", async () => {
    const resource = `HTTP://LOCALHOST:${new URL(reacher.url).port}/mcp`;
    const { access_token } = await client.redeem(await client.code(visitor, { resource }), { resource });
    expect(await statusWith(access_token)).toBe(200);
  });

  test.each([undefined, 'mcp', 'claudeai', 'openid offline_access'])(
    'the scope %s gives a working token',
    async (scope) => {
      const tokens = await client.redeem(await client.code(visitor, { scope }));
      expect(await statusWith(tokens.access_token)).toBe(200);
    },
  );

  test.each([
    ['no PKCE', { code_challenge: '', code_challenge_method: '' }, 'invalid_request'],
    ['plain PKCE', { code_challenge_method: 'plain' }, 'invalid_request'],
    ['another resource', { resource: 'https://other.example/mcp' }, 'invalid_target'],
  ])('%s is refused', async (_, overrides, error) => {
    expect((await visitor.go(client.authorizeUrl(overrides))).url.searchParams.get('error')).toBe(error);
  });

  test('a redirect that the client did not list is never followed', async () => {
    const page = await visitor.go(client.authorizeUrl({ redirect_uri: 'https://evil.example/callback' }));
    expect(page).toMatchObject({ status: 400, html: expect.stringContaining('redirect_uri') });
    expect(page.headers.get('content-security-policy')).toContain("frame-ancestors 'none'");
  });

  test('a redirect over plain http off loopback cannot be registered', async () => {
    const { registered } = await registerClient(reacher.url, { redirect_uris: ['http://app.example/callback'] });
    expect(registered.error).toMatch(/^invalid_/);
  });

  test("consent shows the redirect's host, keeps the client's name as text, and can be declined", async () => {
    const hostile = await registerClient(reacher.url, { client_name: '<script>alert(1)</script>' });
    const page = await visitor.go(hostile.authorizeUrl());
    expect(page.html).toContain('localhost:58135');
    expect(page.html).not.toContain('<script>');
    expect((await visitor.submit(page, { decision: 'deny' })).url.searchParams.get('error')).toBe('access_denied');
  });

  test('a metadata document on a private address that no setting lists is not fetched', async () => {
    const tls = certificate();
    const documents = await startUpstream(undefined, tls);
    const trusting = await startReacher({ env: { REACHER_CA_FILE: tls.path } });
    const response = await fetch(oauthClient(trusting.url, `${documents.origin}/client.json`).authorizeUrl());
    expect([response.status, documents.requests]).toEqual([400, []]);
    await Promise.all([documents.stop(), trusting.stop()]);
  });
});

describe('codes and refresh tokens', () => {
  test('a wrong verifier gets nothing', async () => {
    expect(await client.redeem(await client.code(visitor), { code_verifier: 'x'.repeat(43) })).toMatchObject({
      error: 'invalid_grant',
    });
  });

  test('of one code redeemed twice at once, exactly one succeeds', async () => {
    const code = await client.code(visitor);
    const replies = await Promise.all([client.redeem(code), client.redeem(code)]);
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 400]);
  });

  test('five refreshes with one token at once all succeed', async () => {
    const { refresh_token } = await client.connect(visitor);
    const replies = await Promise.all(Array.from({ length: 5 }, () => client.refresh(refresh_token)));
    expect(await Promise.all(replies.map((it) => statusWith(it.access_token)))).toEqual([200, 200, 200, 200, 200]);
  });

  test.skipIf(!hasPostgres)('reusing a refresh token after the grace revokes the grant', async () => {
    const { refresh_token } = await client.connect(visitor);
    const rotated = await client.refresh(refresh_token);
    await reacher.sql(`update oauth set consumed_at = consumed_at - interval '3 minutes'`);
    expect(await client.refresh(refresh_token)).toMatchObject({ error: 'invalid_grant' });
    expect(await statusWith(rotated.access_token)).toBe(401);
    expect(await client.refresh(rotated.refresh_token)).toMatchObject({ error: 'invalid_grant' });
  });
});

describe('revocation applies to the very next call', () => {
  test.each(['access_token', 'refresh_token'])('by the client, of its %s', async (kind) => {
    const tokens = await client.connect(visitor);
    await (await registerClient(reacher.url)).revoke(tokens[kind]);
    expect(await statusWith(tokens.access_token)).toBe(200);
    expect(await client.revoke(tokens[kind])).toEqual({ status: 200 });
    expect(await statusWith(tokens.access_token)).toBe(401);
  });

  test('by an admin, of a grant', async () => {
    const { access_token } = await client.connect(visitor);
    const [newest] = await reacher.api('GET', '/grants');
    expect(newest.client).toBe('Test client (localhost:58135)');
    expect((await reacher.cli(['grant', 'remove', newest.id])).code).toBe(0);
    expect(await statusWith(access_token)).toBe(401);
  });

  test('by disabling the member, which enabling does not undo', async () => {
    const member = await reacher.member('leaver@example.com');
    const theirs = createVisitor(reacher.url);
    await theirs.join(member.link);
    const tokens = await client.connect(theirs);
    expect(await statusWith(tokens.access_token)).toBe(200);
    for (const verb of ['disable', 'enable']) {
      await reacher.cli(['member', verb, member.email]);
      expect([await statusWith(tokens.access_token), await statusWith(member.token)]).toEqual([401, 401]);
      expect(await client.refresh(tokens.refresh_token)).toMatchObject({ error: 'invalid_grant' });
      expect((await theirs.go('/')).url.pathname).toBe('/signin');
    }
  });
});
