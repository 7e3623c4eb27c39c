import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { oauthClient, registerClient } from '../support/oauth.ts';
import { hasPostgres, OWNER, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

describe.skipIf(!hasPostgres)('the routes open to strangers', () => {
  let reacher, visitor, client;
  const clientRow = async ({ registered }) =>
    (await reacher.sql(`select * from oauth where hash = encode(sha256($1), 'hex')`, [registered.client_id]))[0];

  /** Sends batches until one meets the limit. */
  async function flood(send, isLimited) {
    for (let batch = 0; batch < 60; batch++) {
      const limited = (await Promise.all(Array.from({ length: 25 }, send))).find(isLimited);
      if (limited) return limited;
    }
    return undefined;
  }

  beforeAll(async () => {
    reacher = await startReacher();
    visitor = createVisitor(reacher.url);
    await visitor.join(reacher.ownerLink);
    client = await registerClient(reacher.url);
  });
  afterAll(() => reacher.stop());

  test('what is stored has a size limit', async () => {
    const big = 'x'.repeat(9000);
    expect((await registerClient(reacher.url, { client_name: big })).registered.error_description).toContain('8 KiB');
    const page = await visitor.go(client.authorizeUrl({ state: big }));
    expect(page.url.searchParams.get('error_description')).toContain('8 KiB');
  });

  test.each(['javascript:alert(1)', 'data:text/html,x'])('%s is no redirect', async (uri) => {
    expect((await registerClient(reacher.url, { redirect_uris: [uri] })).registered.error).toMatch(/^invalid_/);
  });

  test.each([{ prompt: 'none' }, { response_type: 'token' }])('%o sends nobody to a site unasked', async (fault) => {
    const redirect_uri = 'https://elsewhere.example/callback';
    const other = await registerClient(reacher.url, { redirect_uris: [redirect_uri] });
    const page = await visitor.go(other.authorizeUrl({ redirect_uri, ...fault }));
    expect([page.status, page.url.origin]).toEqual([400, reacher.url]);
  });

  test('each use of a client puts off its expiry', async () => {
    const { refresh_token } = await client.connect(visitor);
    await reacher.sql(`update oauth set expires_at = now() + interval '1 hour' where kind = 'Client'`);
    await client.refresh(refresh_token);
    expect((await clientRow(client)).expires_at - Date.now()).toBeGreaterThan(366 * 24 * 3600_000);
  });

  test('each revocation is audited once, with its reason', async () => {
    await client.revoke((await client.connect(visitor)).access_token);
    await client.revoke((await client.connect(visitor)).refresh_token);
    const code = await client.code(visitor);
    await client.redeem(code);
    await client.redeem(code);
    const { refresh_token } = await client.connect(visitor);
    await client.refresh(refresh_token);
    await reacher.sql(`update oauth set consumed_at = consumed_at - interval '3 minutes'`);
    await client.refresh(refresh_token);
    const rows = await reacher.sql(
      `select member, client, detail from audit where action = 'grant.revoke' order by id`,
    );
    const reasons = ['client_request', 'client_request', 'code_reused', 'refresh_token_reused'];
    expect(rows.map(({ detail }) => JSON.parse(detail).reason)).toEqual(reasons);
    expect(rows[3]).toMatchObject({ member: OWNER, client: 'Test client (localhost:58135)' });
  });

  test("a flood's own registrations make room for the next, and nobody else's do", async () => {
    const earlier = await registerClient(reacher.url);
    await reacher.sql(`insert into oauth (kind, hash, sealed, stranger, expires_at)
      select 'Client', n::text, '', '192.0.2.1', now() + interval '1 day' from generate_series(1, 2100) n`);
    const later = await registerClient(reacher.url);
    const counted = await reacher.sql(`select count(stranger)::int from oauth where kind = 'Client'`);
    expect(counted).toEqual([{ count: 2000 }]);
    for (const kept of [client, earlier, later]) expect(await clientRow(kept)).toBeDefined();
    await reacher.sql(`delete from oauth where stranger = '192.0.2.1'`);
  });

  test('guessed tokens are limited by address, while real codes and tokens from that address still work', async () => {
    const [{ refresh_token }, code] = [await client.connect(visitor), await client.code(visitor)];
    expect(
      await flood(
        () => client.refresh('guess'),
        ({ status }) => status === 429,
      ),
    ).toBeDefined();
    expect([(await client.refresh(refresh_token)).status, (await client.redeem(code)).status]).toEqual([200, 200]);
  });

  test('authorizations and registrations are limited by address, whatever a header claims', async () => {
    const unknown = oauthClient(reacher.url, 'unknown');
    const forged = (n) => ({ headers: { 'x-forwarded-for': `192.0.2.${n}` } });
    const page = await flood(
      (_, n) => createVisitor(reacher.url).go(unknown.authorizeUrl(), forged(n)),
      ({ status }) => status === 429,
    );
    expect(Number(page.headers.get('retry-after'))).toBeGreaterThan(0);
    const { registered } = await flood(
      () => registerClient(reacher.url),
      (it) => it.registered.error,
    );
    expect(registered.error_description).toContain('Too many registrations');
  });

  test('none of that printed anything on stdout', async () => {
    const { stdout } = await reacher.kill();
    expect(stdout).toContain('MCP URL');
    expect(stdout).not.toContain('oidc-provider');
  });
});
