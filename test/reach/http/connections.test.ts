import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sendJson, startUpstream } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { openConnection } from './support.ts';

const bearer = { authorization: 'Bearer the-key' };
/** What each service's documentation asks of a request, and the text that a person would paste. */
const SERVICES = {
  anthropic: ['GET /v1/models', { 'x-api-key': 'the-key', 'anthropic-version': '2023-06-01' }],
  cloudflare: ['GET /client/v4/user/tokens/verify', bearer],
  datadog: [
    'GET /api/v2/validate_keys',
    { 'dd-api-key': 'the-key', 'dd-application-key': 'app-key' },
    'the-key\napp-key',
  ],
  elasticsearch: ['GET /_security/_authenticate', { authorization: 'ApiKey the-key' }],
  forgejo: ['GET /api/v1/user', { authorization: 'token the-key' }],
  gitea: ['GET /api/v1/user', { authorization: 'token the-key' }],
  github: ['GET /user', { ...bearer, 'user-agent': 'reacher', 'x-github-api-version': '2022-11-28' }],
  gitlab: ['GET /api/v4/user', { 'private-token': 'the-key' }],
  grafana: ['GET /api/org', bearer],
  jira: [
    'GET /rest/api/3/myself',
    { authorization: `Basic ${btoa('a@example.com:the-key')}` },
    'a@example.com:the-key',
  ],
  kubernetes: ['GET /api', bearer],
  linear: ['POST /graphql', { authorization: 'the-key', 'content-type': 'application/json' }],
  notion: ['GET /v1/users/me', { ...bearer, 'notion-version': '2025-09-03' }],
  openai: ['GET /v1/models', bearer],
  pagerduty: [
    'GET /abilities',
    { authorization: 'Token token=the-key', accept: 'application/vnd.pagerduty+json;version=2' },
  ],
  prometheus: ['GET /api/v1/status/buildinfo', {}, null],
  sentry: ['GET /api/0/organizations/', bearer],
  slack: ['GET /api/auth.test', bearer],
  stripe: ['GET /v1/balance', bearer],
};

let reacher, api, owner;
const testOf = (name, input = {}, token = undefined) => reacher.api('POST', `/connections/${name}/test`, input, token);

beforeAll(async () => {
  api = await startUpstream(({ method, url, headers }, response) => {
    const [, name, path] = /^\/([^/]*)(.*)$/.exec(url);
    const [line = `${method} ${path}`, wanted = bearer] = SERVICES[name] ?? [];
    const ok = line === `${method} ${path}` && Object.entries(wanted).every(([key, value]) => headers[key] === value);
    sendJson(response, { ok, seen: headers.authorization }, ok || name === 'slack' ? 200 : 401);
  });
  reacher = await startReacher();
  owner = await reacher.member(OWNER);
});
afterAll(() => Promise.all([reacher.stop(), api.stop()]));

describe('presets', () => {
  test.each(Object.entries(SERVICES))(
    '%s passes its test at another origin',
    async (name, [, , secret = 'the-key']) => {
      await openConnection(reacher, name, { preset: name, origin: `${api.origin}/${name}`, private: true }, secret);
      expect(await testOf(name)).toMatchObject({ ok: true, status: 200 });
    },
  );

  test('a failure with status 200 is a failure, and is scrubbed', async () => {
    await reacher.api('PUT', '/credentials/slack', { shared: true, secret: 'a-wrong-key' });
    expect(await testOf('slack')).toMatchObject({ ok: false, error: '200 OK {"ok":false,"seen":"Bearer [REDACTED]"}' });
  });

  test('one reaches a private address only when marked, and says so', async () => {
    await reacher.api('PATCH', '/connections/openai', { private: false });
    expect(await testOf('openai')).toMatchObject({
      code: 'address_refused',
      hint: expect.stringContaining('--private'),
    });
  });

  test('the console is told the fields, and where to get them', async () => {
    await reacher.api('POST', '/connections', { name: 'google', preset: 'Google' });
    expect(await reacher.api('GET', '/credentials/google')).toMatchObject({
      base: 'https://www.googleapis.com',
      connect: true,
      redirectUri: `${reacher.url}/connect/callback`,
      fields: [
        { name: 'client_id', secret: false },
        { name: 'client_secret', secret: true },
      ],
      helpUrl: expect.stringMatching(/^https:/),
      stored: { shared: false },
    });
    expect(await reacher.api('GET', '/credentials/datadog')).toMatchObject({ helpUrl: null, stored: { shared: true } });
  });
});

test.each([
  [{}, 'a preset or an origin'],
  [{ preset: 'jira' }, 'needs an origin, such as https://example.atlassian.net'],
  [{ preset: 'nope' }, 'one of anthropic, aws'],
  [{ origin: 'a.example', auth: 'header:X-Key=Token' }, 'holds {secret} once'],
  [{ origin: 'a.example', auth: 'header:Host' }, 'sets this header itself'],
  [{ origin: 'a.example', auth: 'oauth-client' }, 'tokenUrl: required'],
  [{ origin: 'a.example', auth: 'oauth-client', tokenUrl: 'http://a.example/t' }, 'must be https'],
  [{ origin: 'a.example', region: 'eu-west-1' }, 'region'],
  ...['Authorization', 'X-Auth-Key', 'DD-Application-Key', 'X-Client-Secret', 'Token'].map((name) => [
    { origin: 'a.example', headers: { [name]: 'x' } },
    'in the clear',
  ]),
  ...[
    { parameters: { client_secret: 'x' } },
    { parameters: { ' Password ': 'x' } },
    { parameters: { client_assertion: 'x' } },
    { tokenUrl: 'https://a.example/t?client_secret=x' },
    { auth: 'oauth-code', authorizeUrl: 'https://a.example/a?api_key=x' },
  ].map((options) => [
    { origin: 'a.example', auth: 'oauth-client', tokenUrl: 'https://a.example/t', ...options },
    'in the clear',
  ]),
])('adding %j is refused', async (settings, cause) => {
  await expect(reacher.api('POST', '/connections', { name: 'bad', ...settings })).rejects.toThrow(cause);
});

test('a test is judged by the rules and audited, and nobody tests as a colleague from afar', async () => {
  const { email } = await reacher.member('tester@example.com');
  await reacher.rule('deny', { member: email, connection: 'stripe' });
  const before = api.requests.length;
  expect(await testOf('stripe', { member: email })).toMatchObject({ ok: false, code: 'denied' });
  expect(await testOf('stripe', { path: `${api.origin}/notion/x` })).toMatchObject({ code: 'invalid_input' });
  const { token } = await reacher.api('POST', '/tokens', { member: OWNER, admin: true });
  await expect(testOf('notion', { member: email }, token)).rejects.toMatchObject({ status: 403 });
  expect(api.requests).toHaveLength(before);
  expect(await testOf('stripe', {}, token)).toMatchObject({ ok: true });
  const rows = (await reacher.api('GET', '/audit')).filter(
    ({ action, verdict }) => action === 'connection.test' && verdict,
  );
  expect(rows.slice(0, 2)).toMatchObject([
    { member: OWNER, target: 'stripe', verdict: 'allow', outcome: 'ok' },
    { member: email, target: 'stripe', verdict: 'deny', outcome: 'refused' },
  ]);
});

test('an edit keeps credentials unless it changes where they would go', async () => {
  await openConnection(reacher, 'edited', { origin: `${api.origin}/edited`, private: true }, 'the-key');
  const edit = (changes) => reacher.api('PATCH', '/connections/edited', changes);
  expect(await edit({ headers: { 'X-A': '1' } })).toMatchObject({ clearedCredentials: 0, private: true });
  expect(await testOf('edited', { path: 'me' })).toMatchObject({ ok: true, request: `GET ${api.origin}/edited/me` });
  for (const changes of [{ auth: 'query:text' }, { origin: `${api.origin}/moved` }, { origin: 'http://127.0.0.1:9' }]) {
    await reacher.api('PUT', '/credentials/edited', { shared: true, secret: 'the-key' });
    expect(await edit(changes)).toMatchObject({ clearedCredentials: 1, headers: { 'x-a': '1' } });
  }
  expect(await edit({})).toMatchObject({ private: false });
});

test('an origin changed in the database itself is sent no credential', async ({ skip }) => {
  skip(!reacher.env.DATABASE_URL);
  await reacher.sql(`update connections set path_prefix = '/elsewhere' where name = 'sentry'`);
  expect(await owner.call('fetch_external', { url: `${api.origin}/elsewhere` })).toMatchObject({
    code: 'credential_missing',
  });
});

test('the CLI goes from a preset to a passed test', async () => {
  const run = (line, input) => reacher.cli(line, { input });
  await reacher.api('DELETE', '/connections/datadog');
  expect((await run('preset list')).stdout).toMatch(/datadog +https:\S+ +header:dd-api-key,dd-application-key/);
  await run(`connection add dd --preset datadog --origin ${api.origin}/datadog --private --header X-A:1`);
  await reacher.rule('allow', { everyone: true, connection: 'dd' });
  expect(await run('connection test dd')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('/credentials/dd'),
  });
  await run('credential set dd --shared', 'DD_APPLICATION_KEY=app-key\nDD_API_KEY=the-key\n');
  await run('connection edit dd --header X-B:2');
  expect(await run('connection test dd')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/validate_keys: 200/),
  });
  expect([api.requests.at(-1).headers['x-a'], api.requests.at(-1).headers['x-b']]).toEqual([undefined, '2']);
});
