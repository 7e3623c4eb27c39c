import { afterAll, beforeAll, expect, test } from 'vitest';
import { certificate, sendJson, startUpstream } from '../support/loopback.ts';
import { oauthClient, REDIRECT, registerClient } from '../support/oauth.ts';
import { OWNER, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

let reacher, visitor, documents, proxy;
let status = 200;

/** A new process has nothing in memory. */
async function restart() {
  await reacher.kill();
  reacher = await startReacher({ dir: reacher.dir, env: { ...reacher.env, PORT: new URL(reacher.url).port } });
}

beforeAll(async () => {
  const tls = certificate();
  const document = {
    redirect_uris: ['http://localhost/callback'],
    grant_types: ['authorization_code', 'refresh_token'],
    token_endpoint_auth_method: 'none',
  };
  documents = await startUpstream(
    ({ url }, response) => sendJson(response, { ...document, client_id: documents.origin + url }, status),
    tls,
  );
  // Whatever Reacher might ask of another host ends here.
  proxy = await startUpstream();
  reacher = await startReacher({
    env: {
      REACHER_CIMD_PRIVATE_ORIGINS: documents.origin,
      REACHER_CA_FILE: tls.path,
      HTTPS_PROXY: proxy.origin,
      NO_PROXY: '127.0.0.1',
      BROWSER_EXECUTABLE: '/bin/false',
    },
  });
  visitor = createVisitor(reacher.url);
  await visitor.join(reacher.ownerLink);
});
afterAll(() => Promise.all([reacher.stop(), documents.stop(), proxy.stop()]));

test.each([
  ['https://claude.ai/oauth/mcp-oauth-client-metadata', 'https://claude.ai/api/mcp/auth_callback'],
  ['https://claude.ai/oauth/claude-code-client-metadata', REDIRECT],
])('%s signs in and refreshes without a fetch', async (id, redirect_uri) => {
  const client = oauthClient(reacher.url, id);
  const { refresh_token } = await client.redeem(await client.code(visitor, { redirect_uri }), { redirect_uri });
  expect((await reacher.rpc((await client.refresh(refresh_token)).access_token, 'ping')).status).toBe(200);
  expect((await visitor.go(client.authorizeUrl({ redirect_uri: 'https://other.example/cb' }))).status).toBe(400);
  expect(reacher.output()).not.toContain('cannot be read');
  expect(refresh_token).toMatch(/^rch_refresh_/);
});

test.each([
  ['offline_access without a prompt', { scope: 'mcp offline_access' }, { scope: 'mcp offline_access' }],
  ['a scope that it never had', {}, { scope: 'claudeai' }],
  ['the resource with a slash, then without', { resource: '/mcp/' }, { resource: '/mcp' }],
  ['the bare origin as the resource', { resource: '/' }, { resource: '/' }],
])('a client that asks for %s can refresh', async (_, first, later) => {
  const whole = (it) => (it.resource ? { resource: reacher.url + it.resource } : it);
  const client = await registerClient(reacher.url);
  const { refresh_token } = await client.redeem(await client.code(visitor, whole(first)), whole(later));
  const refresh = (more) => client.redeem('', { grant_type: 'refresh_token', refresh_token, ...more });
  expect((await reacher.rpc((await refresh(whole(later))).access_token, 'ping')).status).toBe(200);
  expect((await refresh({ resource: 'https://other.example/mcp' })).error).toBe('invalid_target');
});

test("another client's last good copy stands in while its host refuses us, until it is withdrawn", async () => {
  const [used, unused] = ['used', 'unused'].map((name) => oauthClient(reacher.url, `${documents.origin}/${name}`));
  const { refresh_token } = await used.connect(visitor);
  await visitor.go(unused.authorizeUrl());
  status = 403;
  await restart();

  expect((await used.refresh(refresh_token)).status).toBe(200);
  expect((await used.connect(visitor)).status).toBe(200);
  expect((await visitor.go(unused.authorizeUrl())).html).toContain('answered 403');
  expect(reacher.output()).toMatch(/answered 403.*last good copy is used/);
  expect((await reacher.api('POST', '/doctor', { member: OWNER })).findings).toContainEqual(
    expect.objectContaining({
      check: 'client documents',
      status: 'warn',
      message: expect.stringMatching(/used: .*403/),
    }),
  );

  status = 404;
  await restart();
  expect((await used.refresh(refresh_token)).error).toBe('invalid_client');
});
