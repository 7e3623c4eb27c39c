import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { beginConnect, finishConnect } from '../../../server/team/apis/connect.ts';
import { hasPostgres, STORES, startReacher } from '../../support/reacher.ts';
import { createVisitor } from '../../support/visitor.ts';
import { CLIENT, openConnection, startProvider } from './support.ts';
import { openTeam } from './team.ts';

let provider;
beforeAll(async () => {
  provider = await startProvider();
});
beforeEach(() => {
  Object.assign(provider, { grants: [], lifetime: 3600, refreshes: true, beforeToken: () => {} });
});
afterAll(() => provider.stop());

const settingsOf = (name, auth, more) => ({
  origin: `${provider.origin}/${name}`,
  auth,
  tokenUrl: `${provider.origin}/token`,
  ...more,
});

describe.each(STORES)('client credentials on the %s store', (store) => {
  let reacher, member;
  const get = (path, more) => member.call('fetch_external', { url: `${provider.origin}/${path}`, ...more });
  const add = (name, more, client = CLIENT) =>
    openConnection(reacher, name, settingsOf(name, 'oauth-client', more), JSON.stringify(client));
  beforeAll(async () => {
    reacher = await startReacher({ store });
    member = await reacher.member('first@example.com');
  });
  afterAll(() => reacher.stop());

  test.each(['basic', 'body'])(
    'with the client in %s, many calls share one token, which is redacted',
    async (clientAuth) => {
      await add(clientAuth, { clientAuth, scope: 'a b', parameters: { audience: 'api' } });
      const results = [...(await Promise.all(Array.from({ length: 5 }, () => get(clientAuth)))), await get(clientAuth)];
      for (const result of results) expect(result).toMatchObject({ status: 200, body: { seen: 'Bearer [REDACTED]' } });
      expect(provider.grants).toMatchObject([{ scope: 'a b', audience: 'api', inHeader: clientAuth === 'basic' }]);
    },
  );

  test('a revoked token is replaced; a read goes again and a write does not', async () => {
    provider.accessTokens.clear();
    expect(await get('basic')).toMatchObject({ status: 200 });
    expect(await get('body/write', { method: 'POST' })).toMatchObject({ status: 401 });
    expect(provider.requests.filter(({ url }) => url === '/body/write')).toHaveLength(1);
    provider.requests.length = 0;
    expect(await get('body', { method: 'POST' })).toMatchObject({ status: 200 });
    expect(provider.grants).toHaveLength(2);
  });

  test('an API that always says 401 does not cost a token each time', async () => {
    await add('stubborn');
    for (let i = 0; i < 4; i++) expect(await get('stubborn/never')).toMatchObject({ status: 401 });
    expect(provider.grants).toHaveLength(2);
  });

  test('a changed token URL is never sent the stored secret', async () => {
    const edited = await reacher.api('PATCH', '/connections/basic', { tokenUrl: `${provider.origin}/token-elsewhere` });
    expect(edited).toMatchObject({ clearedCredentials: 1, auth: { scope: 'a b' } });
    expect([(await get('basic')).code, provider.grants]).toEqual(['credential_missing', []]);
  });

  // How a refusal is worded does not depend on the store.
  if (store !== STORES[0]) return;

  test.each(['basic', 'body'])(
    "a wrong secret in %s gives the provider's reason without the secret",
    async (clientAuth) => {
      await add(`wrong-${clientAuth}`, { clientAuth }, { ...CLIENT, client_secret: 'hunter2/is wrong' });
      const result = await get(`wrong-${clientAuth}`);
      expect(result).toMatchObject({ code: 'token_refused', error: expect.stringMatching(/invalid_client.*REDACTED/) });
      expect(result.hint).toContain(`/credentials/wrong-${clientAuth}`);
      expect(JSON.stringify(result)).not.toContain('hunter2');
    },
  );

  test.each([
    [400, '{"error":"invalid_scope"}', /--scope/],
    [404, 'Not Found', /--token-url/],
    [503, '', /^The fault is at the provider/],
  ])('a token endpoint that answers %i is not blamed on the secret', async (status, body, hint) => {
    await add(`answers-${status}`, {}, CLIENT);
    provider.beforeToken = (response) => response.writeHead(status).end(body);
    const result = await get(`answers-${status}`).finally(() => Object.assign(provider, { beforeToken: () => {} }));
    expect(result.hint).toMatch(hint);
  });
});

describe.skipIf(!hasPostgres)('Connect', () => {
  let reacher, replica, team, first, second;
  const get = (member, server = reacher) =>
    server.call(member.token, 'fetch_external', { url: `${provider.origin}/drive` });

  const holdLease = (time) =>
    reacher.sql(`insert into renewal_leases select 'drive ' || id, id, now() + $1::interval from members`, [time]);
  const run = (...asked) => team.run(...asked);
  const begin = async (member) => (await run(member, beginConnect, { connection: 'drive' })).url;
  const connect = async (member) => run(member, finishConnect, provider.consent(await begin(member)));

  beforeAll(async () => {
    reacher = await startReacher();
    replica = await startReacher({ env: reacher.env });
    team = await openTeam(reacher);
    [first, second] = [await reacher.member('first@example.com'), await reacher.member('second@example.com')];
    const authorizeUrl = `${provider.origin}/authorize?tenant=a`;
    await openConnection(
      reacher,
      'drive',
      settingsOf('drive', 'oauth-code', { authorizeUrl, scope: 'read', parameters: { prompt: 'consent' } }),
    );
  });
  afterAll(() => Promise.all([team.close(), replica.stop(), reacher.stop()]));

  test("it needs the team's app, which alone signs nothing", async () => {
    await expect(begin(first)).rejects.toThrow('no OAuth app');
    await reacher.api('PUT', '/credentials/drive', { shared: true, fields: CLIENT });
    await expect(reacher.api('PUT', '/credentials/drive', { member: first.email, fields: CLIENT })).rejects.toThrow(
      'Connect',
    );
    expect(await get(first)).toMatchObject({
      code: 'credential_missing',
      hint: `Press Connect at ${reacher.url}/credentials/drive`,
    });
  });

  test('a state works once, for the member who began, and connects only them', async () => {
    const url = await begin(first);
    expect(Object.fromEntries(new URL(url).searchParams)).toMatchObject({
      tenant: 'a',
      prompt: 'consent',
      scope: 'read',
      redirect_uri: `${reacher.url}/connect/callback`,
    });
    const back = provider.consent(url);
    await expect(run(second, finishConnect, back)).rejects.toThrow('not yours');
    expect(await run(first, finishConnect, back)).toEqual({ connection: 'drive' });
    await expect(run(first, finishConnect, back)).rejects.toThrow('used already');
    expect(await get(first)).toMatchObject({ status: 200, body: { seen: 'Bearer [REDACTED]' } });
    expect(await get(second)).toMatchObject({ code: 'credential_missing' });
    expect(provider.grants).toHaveLength(1);
    expect(await reacher.api('GET', '/audit')).toContainEqual(
      expect.objectContaining({ action: 'connect.finish', member: first.email, outcome: 'ok' }),
    );
  });

  test("another attempt's code, a refusal and a late return connect nothing", async () => {
    const { code } = provider.consent(await begin(first));
    await expect(run(second, finishConnect, { ...provider.consent(await begin(second)), code })).rejects.toThrow(
      'invalid_grant',
    );
    const { state } = provider.consent(await begin(second));
    await expect(run(second, finishConnect, { state, error: 'access_denied' })).rejects.toThrow('access_denied');
    const late = provider.consent(await begin(second));
    await reacher.sql('update connect_attempts set expires_at = now()');
    await expect(run(second, finishConnect, late)).rejects.toThrow('expired');
    expect(await get(second)).toMatchObject({ code: 'credential_missing' });
  });

  test('a member connects from the page that a call links to', async () => {
    const member = await reacher.member('third@example.com');
    const visitor = createVisitor(reacher.url);
    await visitor.join(member.link);
    const page = await visitor.go(/http\S+/.exec((await get(member)).hint)[0]);
    const away = await visitor.submit(page, {}, /action="([^"]*\/connect)"/.exec(page.html)[1]);
    await visitor.go(`/connect/callback?${new URLSearchParams(provider.consent(away.url))}`);
    expect(await get(member)).toMatchObject({ status: 200 });
  });

  test('calls on two replicas refresh once between them, and the rotated token is kept', async () => {
    provider.lifetime = 0;
    await connect(first);
    expect(await get(first)).toMatchObject({ status: 200 });
    const begun = async () => Number((await reacher.sql(`select count(*) from audit where kind = 'call'`))[0].count);
    const before = await begun();
    const leases = [];
    const beforeToken = async () => leases.push(...(await reacher.sql('select from renewal_leases')));
    Object.assign(provider, { grants: [], lifetime: 3600, beforeToken });
    // The test holds the lease until every call has begun with the old token.
    await holdLease('1 hour');
    const calls = Promise.all(Array.from({ length: 10 }, (_, i) => get(first, i % 2 ? replica : reacher)));
    await expect.poll(begun).toBe(before + 10);
    expect(provider.grants).toEqual([]);
    await reacher.sql('delete from renewal_leases');
    expect((await calls).map(({ status }) => status)).toEqual(Array(10).fill(200));
    expect([provider.grants, leases]).toMatchObject([[{ grant_type: 'refresh_token' }], [{}]]);
  });

  test("a dead replica's lease is taken over", async () => {
    provider.lifetime = 0;
    await connect(first);
    await holdLease('0.3 seconds');
    expect(await get(first)).toMatchObject({ status: 200 });
  });

  test('an outage keeps the grant, and a revoked one says to reconnect', async () => {
    provider.beforeToken = (response) => response.writeHead(503).end();
    expect(await get(first)).toMatchObject({ code: 'token_refused', error: expect.stringContaining('503') });
    Object.assign(provider, { lifetime: 0, beforeToken: () => {} });
    expect(await get(first)).toMatchObject({ status: 200 });
    provider.refreshTokens.clear();
    const result = await get(first);
    expect(result).toMatchObject({
      code: 'reconnect_required',
      hint: `To go on, reconnect at ${reacher.url}/credentials/drive`,
    });
    expect(result.error).not.toContain('refresh-');
    await connect(first);
    expect(await get(first)).toMatchObject({ status: 200 });
  });

  test('a 401 does not end a grant that has no refresh token', async () => {
    Object.assign(provider, { lifetime: undefined, refreshes: false });
    await connect(first);
    expect(await first.call('fetch_external', { url: `${provider.origin}/drive/never` })).toMatchObject({
      status: 401,
    });
    expect(await get(first)).toMatchObject({ status: 200 });
  });

  test('a code is not sent to a token URL that was changed meanwhile', async () => {
    const back = provider.consent(await begin(second));
    await reacher.api('PATCH', '/connections/drive', { tokenUrl: `${provider.origin}/token-elsewhere` });
    await reacher.api('PUT', '/credentials/drive', { shared: true, fields: CLIENT });
    await expect(run(second, finishConnect, back)).rejects.toThrow('was changed');
    expect(provider.grants).toEqual([]);
  });
});
