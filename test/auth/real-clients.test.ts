import * as current from '@modelcontextprotocol/client';
import { Client as EarlierClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as EarlierTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasChromium, launchChromium } from '../support/chromium.ts';
import { certificate, sendJson, startUpstream } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';
import { createVisitor, PASSWORD } from '../support/visitor.ts';

const SDKS = {
  '2025-11-25': { Client: EarlierClient, Transport: EarlierTransport, options: {} },
  '2026-07-28': {
    Client: current.Client,
    Transport: current.StreamableHTTPClientTransport,
    options: { versionNegotiation: { mode: 'auto' } },
  },
};
const metadata = {
  client_name: 'Real client',
  redirect_uris: ['http://localhost/callback', 'http://127.0.0.1/callback'],
  grant_types: ['authorization_code', 'refresh_token', 'urn:ietf:params:oauth:grant-type:jwt-bearer'],
  response_types: ['code'],
  token_endpoint_auth_method: 'none',
};

let reacher, api, documents, callback;

beforeAll(async () => {
  const tls = certificate();
  api = await startUpstream();
  callback = await startUpstream((_, response) => response.end('Connected'));
  documents = await startUpstream(
    ({ url }, response) => sendJson(response, { ...metadata, client_id: documents.origin + url }),
    tls,
  );
  reacher = await startReacher({
    env: {
      PROXY_ALLOWED_DOMAINS: api.origin,
      FETCH_EXTERNAL_TOKEN_MAP: '{"127.0.0.1":"API_TOKEN"}',
      API_TOKEN: 'the-owners-api-token',
      REACHER_CIMD_PRIVATE_ORIGINS: documents.origin,
      REACHER_CA_FILE: tls.path,
    },
  });
  await createVisitor(reacher.url).join(reacher.ownerLink);
});
afterAll(() => Promise.all([reacher, api, documents, callback].map((it) => it.stop())));

function memoryProvider(clientMetadataUrl) {
  const saved = {};
  const slot = (name, getter, setter) => ({
    [getter]: () => saved[name],
    [setter]: (value) => Object.assign(saved, { [name]: value }),
  });
  return {
    saved,
    clientMetadataUrl,
    clientMetadata: metadata,
    redirectUrl: `${callback.origin}/callback`,
    ...slot('client', 'clientInformation', 'saveClientInformation'),
    ...slot('tokens', 'tokens', 'saveTokens'),
    ...slot('verifier', 'codeVerifier', 'saveCodeVerifier'),
    ...slot('discovery', 'discoveryState', 'saveDiscoveryState'),
    redirectToAuthorization: (url) => Object.assign(saved, { url }),
  };
}

async function byForms(url) {
  const visitor = createVisitor(reacher.url);
  const consent = await visitor.submit(await visitor.go(url), { email: OWNER, password: PASSWORD });
  return (await visitor.submit(consent, { decision: 'allow' })).url;
}

async function inChromium(url) {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto(url.href);
    await page.getByLabel('Email').fill(OWNER);
    await page.getByLabel('Password').fill(PASSWORD);
    await page.getByRole('button', { name: 'Sign in' }).click();
    await page.getByText(new URL(callback.origin).host).waitFor();
    await page.getByRole('button', { name: 'Allow' }).click();
    await page.getByText('Connected').waitFor();
    return new URL(page.url());
  } finally {
    await browser.close();
  }
}

async function walk(revision, documentUrl, person, mcpUrl = `${reacher.url}/mcp`) {
  const { Client, Transport, options } = SDKS[revision];
  const authProvider = memoryProvider(documentUrl);
  const { saved } = authProvider;
  const newClient = () => new Client({ name: 'test', version: '1' }, options);
  const first = new Transport(new URL(mcpUrl), { authProvider });
  await expect(newClient().connect(first)).rejects.toThrow();

  const { searchParams } = await person(saved.url);
  await first.finishAuth(revision === '2025-11-25' ? searchParams.get('code') : searchParams);
  const client = newClient();
  const transport = new Transport(new URL(mcpUrl), { authProvider });
  await client.connect(transport);
  expect(transport.protocolVersion).toBe(revision);
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('fetch_external');

  const call = async () =>
    JSON.parse((await client.callTool({ name: 'fetch_external', arguments: { url: api.origin } })).content[0].text);
  expect(await call()).toMatchObject({ success: true, body: { ok: true } });
  expect(api.requests.at(-1).headers.authorization).toBe('Bearer the-owners-api-token');

  const { refresh_token } = saved.tokens;
  saved.tokens = { ...saved.tokens, access_token: 'no-longer-valid' };
  expect(await call()).toMatchObject({ success: true });
  expect(saved.tokens.refresh_token).not.toBe(refresh_token);
  await client.close();
  return saved.url.searchParams.get('client_id');
}

describe.each(Object.keys(SDKS))('a %s client goes from a bare URL to a call and a refresh', (revision) => {
  test('by dynamic registration', async () => {
    expect(await walk(revision, undefined, byForms)).not.toMatch(/^https:/);
  });

  test('by a client ID metadata document', async () => {
    const documentUrl = `${documents.origin}/${revision}.json`;
    expect(await walk(revision, documentUrl, byForms)).toBe(documentUrl);
  });
});

test('localhost works where the server calls itself 127.0.0.1', async () => {
  expect(
    await walk('2025-11-25', undefined, byForms, `${reacher.url.replace('127.0.0.1', 'localhost')}/mcp`),
  ).toBeTruthy();
});

test.skipIf(!hasChromium)('a person signs in and consents in Chromium', async () => {
  await walk('2026-07-28', `${documents.origin}/chromium.json`, inChromium);
  expect(callback.requests.some(({ url }) => url.startsWith('/callback?code='))).toBe(true);
});
