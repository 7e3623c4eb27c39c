import { expect, test } from 'vitest';
import { walkDiscovery } from '../../server/cli/discovery.ts';
import { certificate, sendJson, startUpstream } from '../support/loopback.ts';

const [MCP, RESOURCE, TOKEN] = ['/mcp', '/.well-known/oauth-protected-resource/mcp', '/token'];
const SERVER = '/realms/team/.well-known/openid-configuration';

/** A sound deployment whose issuer has a path. Each route is [status, body, headers]. */
const routesOf = (origin) => ({
  [MCP]: [401, {}, { 'www-authenticate': `Bearer resource_metadata="${origin}${RESOURCE}"` }],
  [RESOURCE]: [200, { resource: origin + MCP, authorization_servers: [`${origin}/realms/team`] }],
  [SERVER]: [
    200,
    {
      issuer: `${origin}/realms/team`,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: origin + TOKEN,
      registration_endpoint: `${origin}/register`,
      code_challenge_methods_supported: ['S256'],
    },
  ],
  [TOKEN]: [400, { error: 'invalid_request' }],
});

async function walk(path = '', [newStatus, changes, newHeaders] = [], tls = undefined, agent = /./) {
  const site = await startUpstream(({ url, headers: sent }, response) => {
    const [status, body, headers] = routesOf(site.origin)[url] ?? [404, {}];
    if (url === path && agent.test(sent['user-agent']))
      sendJson(response, { ...body, ...changes }, newStatus, newHeaders);
    else sendJson(response, body, status, headers);
  }, tls);
  const [, ...steps] = await walkDiscovery(site.origin);
  await site.stop();
  return steps.map(({ check, status, message, fix = '' }) => `${status} ${check}: ${message} ${fix}`);
}

test('a sound deployment passes every step', async () => {
  expect((await walk()).map((step) => step.split(':')[0])).toEqual([
    'ok challenge',
    'ok resource metadata',
    'ok issuer metadata',
    'ok token endpoint',
    'ok user agent',
  ]);
});

test.each([
  ['a dead backend', MCP, [502], /^fail challenge: .*502 .*proxy/],
  ['a sign-in page in front', MCP, [302, {}, { location: '/login?state=x' }], /^fail challenge: .* to \/login Use/],
  ['a rewritten Host', MCP, [403, { error: 'This Host is not allowed' }], /^fail challenge: .*pass Host on/],
  ['a dropped header', MCP, [401], /^fail challenge: .*WWW-Authenticate/],
  ['another site', MCP, [200], /^fail challenge: .*answers 200.*PUBLIC_URL/],
  ['an endless page', MCP, [200, { page: 'x'.repeat(2 ** 20) }], /^fail challenge: .*more than 1 MiB/],
  ['a proxy for /mcp alone', RESOURCE, [404], /^fail resource metadata: .*every path/],
  ['another PUBLIC_URL', RESOURCE, [200, { resource: 'http://old.invalid/mcp' }], /^fail resource .*old.invalid/],
  ['no issuer metadata', SERVER, [404], /^fail issuer metadata: .*REACHER_OAUTH_ISSUER/],
  ['another issuer', SERVER, [200, { issuer: 'http://other.invalid' }], /^fail issuer .*identical/],
  ['no PKCE', SERVER, [200, { code_challenge_methods_supported: ['plain'] }], /^fail issuer .*S256/],
  ['no registration', SERVER, [200, { registration_endpoint: undefined }], /^warn issuer .*cannot register/],
  ['a blocked token endpoint', TOKEN, [403], /^fail token endpoint: .*403/],
])('%s is named', async (_, path, reply, finding) => {
  expect((await walk(path, reply)).filter((step) => !step.startsWith('ok'))).toEqual([expect.stringMatching(finding)]);
});

test('an untrusted certificate is named', async () => {
  expect(await walk('', [], certificate())).toEqual([expect.stringMatching(/self.signed.*public authority/)]);
});

test.each([
  [MCP, /Claude-User/],
  [TOKEN, /python-httpx/],
])('a filter that refuses %s to %s draws a warning', async (path, agent) => {
  expect((await walk(path, [403], undefined, agent)).at(-1)).toMatch(
    new RegExp(`^warn user agent: .*${agent.source}.*${path} answers 403.*CDN`),
  );
});
