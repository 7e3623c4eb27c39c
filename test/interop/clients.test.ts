import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { certificate, freePort, sendJson, startUpstream } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';
import { CLAUDE, createHome, INSPECTOR, MCP_REMOTE } from './clients.ts';

const TOOLS = ['browser', 'fetch_external', 'gist_kb', 'github_search', 'ssh_exec', 'tailscale_status'];
const AUTHORIZE_URL = /http:\S+\/oauth\/authorize\?\S+(?=\s)/;
/** Stands in for Claude Code's document on claude.ai, whose callbacks name no port either. */
const CLAUDE_DOCUMENT = {
  client_name: 'Claude Code',
  redirect_uris: ['http://localhost/callback', 'http://127.0.0.1/callback'],
  grant_types: ['authorization_code', 'refresh_token'],
  response_types: ['code'],
  token_endpoint_auth_method: 'none',
};

let reacher, api, documents, visitor, mcpUrl;

beforeAll(async () => {
  const tls = certificate();
  api = await startUpstream();
  documents = await startUpstream(
    ({ url }, response) => sendJson(response, { ...CLAUDE_DOCUMENT, client_id: documents.origin + url }),
    tls,
  );
  reacher = await startReacher({
    env: {
      PROXY_ALLOWED_DOMAINS: api.origin,
      FETCH_EXTERNAL_TOKEN_MAP: '{"127.0.0.1":"API_TOKEN"}',
      API_TOKEN: 'the-owners-api-token',
      REACHER_CIMD_PRIVATE_ORIGINS: documents.origin,
      NODE_EXTRA_CA_CERTS: tls.path,
    },
  });
  mcpUrl = `${reacher.url}/mcp`;
  visitor = createVisitor(reacher.url);
  await visitor.join(reacher.ownerLink);
});
afterAll(() => Promise.all([reacher, api, documents].map((it) => it.stop())));

function newHome(env) {
  const home = createHome(env);
  onTestFinished(home.remove);
  return home;
}

/** Allows the client at the URL that it prints. Resolves to where the browser is sent back. */
async function consent(client) {
  const page = await visitor.go(await client.prints(AUTHORIZE_URL));
  return (await visitor.submit(page, { decision: 'allow' })).url;
}

function expectSignedCall(result, path) {
  expect(JSON.parse(result.content[0].text)).toMatchObject({ success: true, body: { ok: true } });
  expect(api.requests.at(-1)).toMatchObject({ url: path, headers: { authorization: 'Bearer the-owners-api-token' } });
}

const namesOf = ({ tools }) => tools.map(({ name }) => name).sort();

test.each(['legacy', 'modern'])('Inspector signs in, accepts the schemas and calls a tool (%s)', async (era) => {
  const home = newHome({ MCP_AUTO_OPEN_ENABLED: 'true', MCP_INSPECTOR_SECRET_STORE: 'file' });
  const callback = `http://127.0.0.1:${await freePort()}/oauth/callback`;
  const common = ['--cli', mcpUrl, '--protocol-era', era, '--connect-timeout', '0', '--callback-url', callback];
  const listing = home.start(INSPECTOR, [...common, '--method', 'tools/list', '--strict']);
  await fetch(await consent(listing));
  const listed = await listing.exited;
  expect(listed.code, listed.output).toBe(0);
  expect(listed.output).not.toMatch(/Warning: tool/);
  expect(namesOf(JSON.parse(listed.stdout))).toEqual(TOOLS);

  const call = ['--method', 'tools/call', '--tool-name', 'fetch_external', '--tool-arg', `url=${api.origin}/${era}`];
  const called = await home.run(INSPECTOR, [...common, '--stored-auth-only', ...call]);
  expect(called.code, called.output).toBe(0);
  expectSignedCall(JSON.parse(called.stdout), `/${era}`);
});

test('mcp-remote signs in, and carries calls from stdio', async () => {
  const bridge = newHome().start(MCP_REMOTE, [mcpUrl, String(await freePort()), '--auth-timeout', '200']);
  const lines = createInterface(bridge.child.stdout)[Symbol.asyncIterator]();
  const send = (message) => bridge.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  async function ask(method, params) {
    send({ id: method, method, params });
    return JSON.parse((await lines.next()).value).result;
  }

  const hello = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'desktop', version: '1' } };
  const greeted = ask('initialize', hello);
  await bridge.prints(/callback server running/i);
  await fetch(await consent(bridge));
  expect(await greeted).toMatchObject({ serverInfo: { name: 'reacher' } });
  send({ method: 'notifications/initialized' });
  expect(namesOf(await ask('tools/list'))).toEqual(TOOLS);
  const called = await ask('tools/call', { name: 'fetch_external', arguments: { url: `${api.origin}/remote` } });
  expectSignedCall(called, '/remote');
});

function claudeCode() {
  const home = newHome({
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    MCP_OAUTH_CLIENT_METADATA_URL: `${documents.origin}/claude-code`,
    FORCE_HYPERLINK: '0',
    MCP_TIMEOUT: '200000',
  });
  return {
    home,
    add: (...flags) => home.run(CLAUDE, ['mcp', 'add', '--transport', 'http', 'reacher', mcpUrl, ...flags]),
    status: async () => /^reacher: .*/m.exec((await home.run(CLAUDE, ['mcp', 'list'])).output)?.[0],
  };
}

test('Claude Code adds the server, logs in by its metadata document, and connects', async () => {
  const { home, add, status } = claudeCode();
  expect((await add()).code).toBe(0);
  expect(await status()).toMatch(/Needs authentication/);

  // It takes the pasted URL only from a terminal, which script(1) gives it.
  const login = home.start('script', [
    '-qec',
    `stty cols 2000; '${CLAUDE}' mcp login --no-browser reacher`,
    '/dev/null',
  ]);
  const back = await consent(login);
  await login.prints(/paste/i);
  login.child.stdin.write(`${back}\n`);
  const { code, output } = await login.exited;
  expect(code, output).toBe(0);
  expect(documents.requests.map(({ url }) => url)).toContain('/claude-code');
  expect(await status()).toMatch(/ Connected/);
});

test('Claude Code connects with a personal token', async () => {
  const { add, status } = claudeCode();
  const { token } = await reacher.member(OWNER);
  expect((await add('--header', `Authorization: Bearer ${token}`)).code).toBe(0);
  expect(await status()).toMatch(/ Connected/);
});
