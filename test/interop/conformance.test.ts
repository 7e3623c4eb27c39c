import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { freePort } from '../support/loopback.ts';
import { registerClient } from '../support/oauth.ts';
import { OWNER, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';
import { CONFORMANCE, createHome } from './clients.ts';

const NO_FIXTURE = { status: 'FAILURE', reason: "It calls one of the runner's diagnostic tools" };
const NO_PROMPTS = { status: 'FAILURE', reason: 'Reacher declares no prompts' };
const NO_RESOURCES = { status: 'FAILURE', reason: 'Reacher declares no resources' };
const NO_LIST_CHANGES = { status: 'SKIPPED', reason: 'Reacher declares no listChanged: its list is never cached' };

// Claude's connectors are reported to mix the two generations of MCP in one request, and working with Claude comes first.
const NO_ROUTING_HEADER = {
  status: 'FAILURE',
  times: 2,
  reason: 'A request without Mcp-Method or Mcp-Name is served, since its body says both. A wrong one is refused',
};
const NO_ENVELOPE = {
  status: 'FAILURE',
  reason: 'A request whose _meta is missing or incomplete is served as its body reads',
};
const VERSION_HEADER = {
  status: 'FAILURE',
  reason: "The version header is never read, so the body's own revision is what is refused",
};

/**
 * Each scenario, with the checks that cannot apply to Reacher, or that it fails on purpose. Every other check must pass, and these must not.
 * The scenarios left out need the runner's own tools, or sessions, prompts, resources, logging, completion or tasks.
 */
const SCENARIOS = [
  ['server-initialize', '2025-11-25', { 'server-session-id-visible-ascii': { status: 'INFO', reason: 'No sessions' } }],
  ['ping', '2025-11-25', {}],
  ['tools-list', '2025-11-25', {}],
  ['tools-list', '2026-07-28', {}],
  ['dns-rebinding-protection', '2025-11-25', {}],
  ['dns-rebinding-protection', '2026-07-28', {}],
  [
    'http-header-validation',
    '2026-07-28',
    {
      'sep-2243-server-reject-invalid-headers': NO_ROUTING_HEADER,
      'sep-2243-server-reject-error-code': { ...NO_ROUTING_HEADER, status: 'WARNING' },
    },
  ],
  [
    'server-sse-multiple-streams',
    '2026-07-28',
    { 'server-sse-streams-functional': { status: 'INFO', reason: 'A reply without progress is JSON' } },
  ],
  [
    'server-stateless',
    '2026-07-28',
    {
      'sep-2575-request-meta-invalid-missing-meta': NO_ENVELOPE,
      'sep-2575-request-meta-invalid-missing-protocol-version': NO_ENVELOPE,
      'sep-2575-request-meta-invalid-missing-client-capabilities': NO_ENVELOPE,
      'sep-2575-http-server-meta-invalid-400': { ...NO_ENVELOPE, times: 3 },
      'sep-2575-http-server-header-mismatch-400': VERSION_HEADER,
      'sep-2575-server-rejects-undeclared-capability': NO_FIXTURE,
      'sep-2575-missing-capability-http-400': NO_FIXTURE,
      'sep-2575-http-server-no-independent-requests-on-stream': NO_FIXTURE,
      'sep-2575-server-no-log-without-loglevel': NO_FIXTURE,
      'sep-2575-server-sends-prompts-list-changed-on-subscription': NO_LIST_CHANGES,
      'sep-2575-server-sends-tools-list-changed-on-subscription': NO_LIST_CHANGES,
    },
  ],
  [
    'caching',
    '2026-07-28',
    {
      'sep-2549-prompts-list-caching-hints': NO_PROMPTS,
      'sep-2549-resources-list-caching-hints': NO_RESOURCES,
      'sep-2549-resources-templates-list-caching-hints': NO_RESOURCES,
      'sep-2549-resources-read-caching-hints': { ...NO_RESOURCES, status: 'SKIPPED' },
    },
  ],
];

let reacher, home, proxy, url;

// The runner cannot send a token, so this proxy adds one. It is PUBLIC_URL, and passes Host and Origin on.
beforeAll(async () => {
  home = createHome();
  proxy = createServer();
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  url = `http://127.0.0.1:${proxy.address().port}`;
  reacher = await startReacher({ env: { PUBLIC_URL: url } });
  const { token } = await reacher.member(OWNER);
  proxy.on('request', (incoming, response) => {
    const { method, url: path, rawHeaders } = incoming;
    const headers = path === '/mcp' ? [...rawHeaders, 'authorization', `Bearer ${token}`] : rawHeaders;
    const onward = request(reacher.url + path, { method, headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    response.on('close', () => onward.destroy());
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
});
afterAll(async () => {
  proxy.close().closeAllConnections();
  await Promise.all([reacher.stop(), home.remove()]);
});

function checksIn(folder) {
  const root = join(home.dir, folder);
  return readdirSync(root).flatMap((run) => JSON.parse(readFileSync(join(root, run, 'checks.json'), 'utf8')));
}

test.each(SCENARIOS)('%s, revision %s', async (scenario, revision, inapplicable) => {
  const folder = `${scenario}-${revision}`;
  const flags = ['--scenario', scenario, '--spec-version', revision, '--timeout', '200000', '--output-dir', folder];
  await home.run(CONFORMANCE, ['server', '--url', `${url}/mcp`, ...flags]);
  const checks = checksIn(folder);
  const others = checks.filter(({ status }) => status !== 'SUCCESS');
  expect(others.map(({ id, status }) => [id, status]).sort(), JSON.stringify(others, null, 2)).toEqual(
    Object.entries(inapplicable)
      .flatMap(([id, { status, times = 1 }]) => Array(times).fill([id, status]))
      .sort(),
  );
  expect(checks.length).toBeGreaterThan(others.length);
});

test('authorization-server-metadata-endpoint and authorization-code-grant', async () => {
  const port = await freePort();
  const { registered } = await registerClient(url, { redirect_uris: [`http://127.0.0.1:${port}/callback`] });
  const flags = ['--client-id', registered.client_id, '--resource', `${url}/mcp`, '--port', String(port)];
  const runner = home.start(CONFORMANCE, ['authorization', '--url', url, ...flags, '--output-dir', 'authorization']);

  const visitor = createVisitor(url);
  await visitor.join(reacher.ownerLink);
  const consent = await visitor.go(await runner.prints(/\S+\/oauth\/authorize\?\S+(?=\s)/));
  await fetch((await visitor.submit(consent, { decision: 'allow' })).url);

  expect((await runner.exited).code).toBe(0);
  expect(Object.fromEntries(checksIn('authorization').map(({ id, status }) => [id, status]))).toEqual({
    'authorization-server-metadata': 'SUCCESS',
    'authorization-server-metadata-cimd': 'SUCCESS',
    'authorization-code-grant': 'SUCCESS',
  });
});
