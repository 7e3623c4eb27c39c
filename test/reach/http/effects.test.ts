import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sendJson, startUpstream } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';

let reacher, api, owner, handle;
const answering =
  (body, status = 200, headers = {}) =>
  (_, response) =>
    typeof body === 'string'
      ? response.writeHead(status, headers).end(body)
      : sendJson(response, body, status, headers);

/** Calls `METHOD /connection/path`; `sent` lists what the API got. */
async function call(line, more = {}, handler = answering({ ok: true })) {
  const [method, path] = line.split(' ');
  const before = api.requests.length;
  handle = handler;
  const result = await owner.call('fetch_external', { method, url: api.origin + path, ...more });
  return { ...result, sent: api.requests.slice(before).map((it) => `${it.method} ${it.url}`) };
}

async function connect(name, settings, ...rules) {
  await reacher.api('POST', '/connections', {
    name,
    origin: `${api.origin}/${name}`,
    auth: 'none',
    private: true,
    ...settings,
  });
  for (const [effect, target] of rules.length > 0 ? rules : [['allow']]) {
    await reacher.rule(effect, { everyone: true, connection: name, ...target });
  }
}

beforeAll(async () => {
  api = await startUpstream((...both) => handle(...both));
  reacher = await startReacher();
  owner = await reacher.member(OWNER);
  await connect('api', { graphql: '/gql', reads: ['POST /search'], writes: ['GET /reset'] });
  for (const preset of ['slack', 'cloudflare', 'elasticsearch', 'gitlab']) await connect(preset, { preset });
  await connect('s3', { preset: 's3', auth: 'aws' });
  await reacher.api('PUT', '/credentials/s3', { shared: true, secret: 'AKIDEXAMPLE\nthe-secret-access-key' });
});
afterAll(() => Promise.all([reacher.stop(), api.stop()]));

describe('the effect decides', () => {
  test('what a rule on GET allows, and the reason names the operation', async () => {
    await connect('chat', { preset: 'slack' }, ['allow', { methods: ['GET'] }]);
    expect(await call('GET /chat/api/users.list')).toMatchObject({ success: true });
    expect(await call('GET /chat/api/chat.postMessage')).toMatchObject({
      code: 'denied',
      reason: expect.stringMatching(/^No rule allows POST .* the Slack method chat.postMessage is not known to read$/),
      sent: [],
    });
  });

  test('what a rule on reads allows', async () => {
    await connect('lab', { preset: 'gitlab' }, ['allow', { reads: true }]);
    const graphql = (query) => call('POST /lab/api/graphql', { body: { query } });
    expect(await graphql('{ currentUser { id } }')).toMatchObject({ success: true });
    expect((await graphql('mutation { destroySnippet { errors } }')).reason).toContain('mutation destroySnippet');
    expect((await call('GET /lab/api/v4/projects/1/variables')).reason).toContain('returns a secret');
    expect((await call('POST /lab/api/v4/projects')).reason).toContain(
      'POST /lab/api/v4/projects is not known to read',
    );
  });

  test('what is sent again', async () => {
    const busy = answering('', 503, { 'retry-after': '0' });
    expect((await call('POST /api/search', {}, busy)).sent).toHaveLength(3);
    expect((await call('GET /api/reset', {}, busy)).sent).toHaveLength(1);
  });

  test('whether a redirected POST keeps its body', async () => {
    const moved = (request, response) =>
      answering('', ...(request.url.endsWith('/') ? [] : [302, { location: `${request.url}/` }]))(request, response);
    expect((await call('POST /api/search', { body: { q: 1 } }, moved)).sent).toEqual([
      'POST /api/search',
      'POST /api/search/',
    ]);
    expect(api.requests.at(-1).body.toString()).toBe('{"q":1}');
    expect(await call('POST /api/items', { body: { q: 1 } }, moved)).toMatchObject({
      sent: ['POST /api/items', 'GET /api/items/'],
      note: expect.stringContaining('check that the write took effect'),
    });
  });

  test('whether pages are followed', async () => {
    const linked = answering([1], 200, { link: '<?page=2>; rel=next' });
    expect((await call('POST /api/search', { pages: 1 }, linked)).body).toEqual([1, 1]);
    expect((await call('GET /api/reset', { pages: 1 }, linked)).sent).toHaveLength(1);
  });

  test('what DRY_RUN holds back', async () => {
    const dry = await startReacher({ env: { DRY_RUN: 'true' } });
    try {
      await dry.api('POST', '/connections', { name: 'api', origin: api.origin, auth: 'none', graphql: '/gql' });
      await dry.rule('allow', { everyone: true, connection: 'api' });
      const { call: dryCall } = await dry.member(OWNER);
      handle = answering({ data: { a: 1 } });
      const read = await dryCall('fetch_external', {
        url: `${api.origin}/gql`,
        method: 'POST',
        body: { query: '{a}' },
      });
      const write = await dryCall('fetch_external', { url: `${api.origin}/gql?query=mutation{a}` });
      expect([read.status, write.dry_run, write.status]).toEqual([200, true, undefined]);
    } finally {
      await dry.stop();
    }
  });
});

describe('a 200', () => {
  const [query, mutation] = [{ body: { query: '{a}' } }, { body: { query: 'mutation{a}' } }];
  const errors = [{ message: 'Not yours' }];

  test.each([
    [
      'POST /slack/api/chat.postMessage',
      {},
      { ok: false, error: 'missing_scope', needed: 'chat:write' },
      'needs chat:write',
    ],
    ['POST /api/gql', query, { errors, data: { a: null } }, 'Not yours'],
    ['POST /api/gql', mutation, { errors, data: { a: 1 } }, 'a part failed: Not yours'],
    ['POST /api/rpc', {}, { jsonrpc: '2.0', id: 1, error: { code: -1, message: 'No such method' } }, 'No such method'],
    ['GET /cloudflare/client/v4/zones', {}, { success: false, errors }, 'Not yours'],
    ['POST /elasticsearch/_bulk', {}, { errors: true, took: 3, items: [] }, '"errors":true'],
    [
      'POST /s3/a/b?uploadId=1',
      {},
      '<?xml version="1.0"?>\n\n<Error><Code>InternalError</Code></Error>',
      'InternalError',
    ],
    ['POST /s3/', {}, { UnprocessedItems: { orders: [{ PutRequest: {} }] } }, 'a part failed'],
    ['POST /s3/a?delete', {}, '<DeleteResult><Error><Key>b</Key></Error></DeleteResult>', 'a part failed'],
  ])('to %s that reports a failure is one (%#)', async (line, more, body, said) => {
    expect(await call(line, more, answering(body))).toMatchObject({
      success: false,
      code: 'http_error',
      status: 200,
      error: expect.stringContaining(said),
      body,
    });
  });

  test.each([
    ['POST /api/gql', query, { errors, data: { a: 1, b: null } }],
    ['POST /elasticsearch/_search', {}, { took: 1, timed_out: false, _shards: { total: 2, failed: 1 }, hits: {} }],
  ])('to %s that answers in part is incomplete', async (line, more, body) => {
    expect(await call(line, more, answering(body))).toMatchObject({ success: true, incomplete: expect.any(String) });
  });

  test.each([
    ['GET /api/health.json', {}, { ok: false, error: 'a stored document', errors }],
    ['GET /s3/a/error.xml', {}, '<Error><Code>Stored</Code></Error>'],
    ['POST /api/gql', query, { errors: [], data: { a: { errors } } }],
    ['POST /elasticsearch/_search', {}, { took: 1, hits: { hits: [{ _source: { failed: 1 } }] } }],
  ])('to %s that only holds such words is a success', async (line, more, body) => {
    const { success, incomplete } = await call(line, more, answering(body));
    expect([success, incomplete]).toEqual([true, undefined]);
  });
});

describe('GitHub', () => {
  beforeAll(async () => {
    await connect('acme', { preset: 'github' }, ['allow', { path: '/acme/repos/acme/**' }]);
    await connect('most', { preset: 'github' }, ['allow'], ['deny', { path: '/most/repos/acme/secret/issues/**' }]);
  });

  test('an id does not get round a deny on a name', async () => {
    for (const path of ['/repositories/7/issues', '/Repositories/%37/issues/1']) {
      expect(await call(`GET /most${path}`)).toMatchObject({
        reason: expect.stringContaining('by its name'),
        sent: [],
      });
    }
    expect(await call('GET /most/repositories/7/pulls')).toMatchObject({ success: true });
  });

  test('pages that are linked by id are read by name', async () => {
    const page = ({ url }, response) =>
      sendJson(response, [url], 200, {
        link: `<${api.origin}/acme/repositories/7/issues?page=${url.includes('?') ? 3 : 2}>; rel="next"`,
      });
    expect(await call('GET /acme/repos/acme/web/issues', { pages: 1 }, page)).toMatchObject({
      body: ['/acme/repos/acme/web/issues', '/acme/repos/acme/web/issues?page=2'],
      next: `${api.origin}/acme/repos/acme/web/issues?page=3`,
    });
  });

  test('a download is followed without the credential, and its own token is not shown', async () => {
    await reacher.api('PATCH', '/connections/acme', { auth: 'bearer' });
    await reacher.api('PUT', '/credentials/acme', { shared: true, secret: 'the-github-token' });
    const handOn = (request, response) =>
      (request.url.startsWith('/acme')
        ? answering('', 302, { location: '/_codeload/log?token=abc' })
        : answering('the log'))(request, response);
    expect(await call('GET /acme/repos/acme/web/tarball', {}, handOn)).toMatchObject({
      body: 'the log',
      url: `${api.origin}/_codeload/log`,
    });
    expect(api.requests.slice(-2).map(({ headers }) => headers.authorization)).toEqual([
      'Bearer the-github-token',
      undefined,
    ]);
    expect(await call('GET /_codeload/log')).toMatchObject({ code: 'domain_not_allowed' });
    expect(await call('PUT /acme/repos/acme/web/x', {}, handOn)).toMatchObject({ code: 'domain_not_allowed' });
  });
});

describe("a connection's purpose", () => {
  test('is set and cleared with the CLI, exported, and told to Claude', async () => {
    const flags = ['--description', 'Our code', '--graphql', 'gql', '--read', 'post /find', '--write', 'GET /run'];
    await connect('git', { preset: 'gitea' });
    expect(await reacher.cli(['connection', 'edit', 'git', ...flags])).toMatchObject({ code: 0 });
    const stored = async () => (await reacher.api('GET', '/connections')).find(({ name }) => name === 'git');
    expect(await stored()).toMatchObject({ graphql: '/gql', reads: ['POST /find'], writes: ['GET /run'] });
    expect((await reacher.cli('export')).stdout).toMatch(/description: Our code[\s\S]*POST \/find/);

    const { tools } = (await (await reacher.rpc(owner.token, 'tools/list', {})).json()).result;
    const { description } = tools.find(({ name }) => name === 'fetch_external');
    expect(description).toContain(`${api.origin}/git (Our code; OpenAPI at /swagger.v1.json)`);

    await reacher.cli(['connection', 'edit', 'git', '--no-read', '--description', '']);
    expect(await stored()).toMatchObject({ description: null, reads: [], writes: ['GET /run'] });
  });
});

describe('testing a credential', () => {
  const testOf = (name, input = {}) => reacher.api('POST', `/connections/${name}/test`, input);

  test('tests the one that is asked for, and names it', async () => {
    await connect('both', { auth: 'bearer' });
    await reacher.api('PUT', '/credentials/both', { member: OWNER, secret: 'the-good-own-token' });
    await expect(testOf('both', { shared: true })).rejects.toThrow('no shared credential');
    await reacher.api('PUT', '/credentials/both', { shared: true, secret: 'the-stale-shared-token' });
    handle = ({ headers }, response) => sendJson(response, {}, headers.authorization.includes('good') ? 200 : 401);
    expect(await testOf('both')).toMatchObject({ ok: true, credential: 'own' });
    expect(await testOf('both', { shared: true })).toMatchObject({ ok: false, credential: 'shared' });
  });

  test('warns of a redirect to a login page', async () => {
    handle = ({ url }, response) =>
      response.writeHead(url.endsWith('login') ? 200 : 302, { location: '/api/login' }).end();
    expect((await testOf('api')).warning).toContain(`redirected to ${api.origin}/api/login`);
  });

  test('works on Slack where only GET is allowed', async () => {
    await connect('team', { preset: 'slack' }, ['allow', { methods: ['GET'] }], ['ask']);
    handle = answering({ ok: true });
    expect(await testOf('team')).toMatchObject({ ok: true });
  });
});

test('a secret that comes with an ordinary read is hidden, also in a saved file', async () => {
  const project = answering({ id: 1, runners_token: 'GR1348941abcdefghijklmnop' });
  const read = await call('GET /gitlab/api/v4/projects/1', {}, project);
  expect(read).toMatchObject({ body: { id: 1, runners_token: '[REDACTED]' }, redacted: 1 });
  const saved = await call('GET /gitlab/api/v4/projects/1', { save: true }, project);
  const page = await owner.call('fetch_external', { cursor: saved.file });
  expect(JSON.stringify(page)).toMatch(/runners_token\W+REDACTED/);
});
