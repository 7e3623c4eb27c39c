import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { scratchDir, startUpstream } from '../support/loopback.ts';
import { hasPostgres, OWNER, startReacher } from '../support/reacher.ts';
import { createVisitor, PASSWORD } from '../support/visitor.ts';

const METRICS_TOKEN = 'a-token-for-the-scraper';

describe.skipIf(!hasPostgres)('two replicas', () => {
  let api, direct, proxied, owner;

  beforeAll(async () => {
    api = await startUpstream();
    direct = await startReacher({ env: { PROXY_ALLOWED_DOMAINS: api.origin, REACHER_RATE_LIMIT: '100' } });
    await createVisitor(direct.url).join(direct.ownerLink);
    owner = await direct.member(OWNER);
    await direct.sql(
      `insert into limits values ('old', 'x', 1, now() - interval '1 second'), ('live', 'x', 1, now() + interval '1 hour')`,
    );
    const tokenFile = join(scratchDir(), 'token');
    writeFileSync(tokenFile, `${METRICS_TOKEN}\r\n`);
    proxied = await startReacher({
      env: { ...direct.env, REACHER_TRUSTED_PROXIES: '1', REACHER_METRICS_TOKEN_FILE: tokenFile },
    });
  });
  afterAll(() => Promise.all([direct, proxied, api].map((it) => it.stop())));

  test('expired rows are swept', async () => {
    await expect.poll(() => direct.sql(`select name from limits where key = 'x'`)).toEqual([{ name: 'live' }]);
  });

  test('metrics need their token, and count calls under a bounded set of names', async () => {
    const scrape = (reacher, token) =>
      fetch(`${reacher.url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
    await proxied.call(owner.token, 'fetch_external', { url: api.origin });
    await proxied.rpc(owner.token, 'tools/call', { name: 'made_up' });
    expect([(await scrape(direct, METRICS_TOKEN)).status, (await scrape(proxied, owner.token)).status]).toEqual([
      404, 401,
    ]);
    const text = await (await scrape(proxied, METRICS_TOKEN)).text();
    expect(text).toContain('reacher_calls_total{tool="fetch_external",outcome="ok"} 1');
    expect(text).toContain('reacher_calls_total{tool="unknown",outcome="invalid"} 1');
  });

  test("a member's rate limit is shared", async () => {
    const { token } = await direct.member('busy@example.com');
    const results = await Promise.all(
      Array.from({ length: 140 }, (_, i) =>
        (i % 2 ? direct : proxied).call(token, 'fetch_external', { url: api.origin }),
      ),
    );
    expect(results.filter(({ success }) => success)).toHaveLength(100);
    expect(results.filter(({ code }) => code === 'rate_limited')).toHaveLength(40);
  });

  test('X-Forwarded-For counts only where a proxy is configured, and only its own entry', async () => {
    async function recordedAddress(reacher, forwarded) {
      const visitor = createVisitor(reacher.url);
      const csrf = /name="csrf" value="([^"]+)"/.exec((await visitor.go('/signin')).html)[1];
      const body = new URLSearchParams({ csrf, email: OWNER, password: PASSWORD });
      await visitor.go('/signin', { method: 'POST', body, headers: { 'x-forwarded-for': forwarded } });
      return (await reacher.api('GET', '/audit?limit=1'))[0].detail.address;
    }
    expect(await recordedAddress(direct, '203.0.113.1')).toBe('127.0.0.1');
    expect(await recordedAddress(proxied, '203.0.113.1, 203.0.113.2')).toBe('203.0.113.2');
    expect(await recordedAddress(proxied, '2001:db8:1:2:3::4')).toBe('2001:db8:1:2::/64');
  });
});
