import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startSite } from '../reach/browser/fixtures.ts';
import { hasChromium } from '../support/chromium.ts';
import { startNginx, startPgBouncer } from '../support/front.ts';
import { launch } from '../support/launch.ts';
import { freePort, scratchDir, sendJson, startUpstream } from '../support/loopback.ts';
import { registerClient } from '../support/oauth.ts';
import { program } from '../support/programs.ts';
import { hasPostgres, OWNER, postgresSettings, startReacher } from '../support/reacher.ts';
import { hasSshd, isRunning, startSshd } from '../support/sshd.ts';
import { createVisitor, PASSWORD } from '../support/visitor.ts';

const LIMIT = 100;
const NUMBERS = Array.from({ length: 600 }, (_, n) => n);
const ROUTES = [
  ['directly', false],
  ['through PgBouncer', true],
];

describe.for(ROUTES)('two replicas behind nginx, reaching Postgres %s', ([, pooled]) => {
  describe.skipIf(!hasPostgres || !program('nginx') || (pooled && !program('pgbouncer')))('as one service', () => {
    let api, pooler, nginx, replicas, first, url, visitor, home;
    const hits = (path) => api.requests.filter((it) => it.url === path).length;

    /** A call through nginx. Its result also says which replica answered. */
    async function call(token, name, args) {
      const response = await fetch(`${url}/mcp`, {
        method: 'POST',
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
        body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } }),
      });
      const { result } = response.ok ? await response.json() : {};
      const replica = response.headers.get('x-replica');
      return { http: response.status, replica, ...(result && JSON.parse(result.content[0].text)) };
    }
    const get = (token, path, args) => call(token, 'fetch_external', { url: api.origin + path, ...args });
    const replicasOf = (results) => new Set(results.map(({ replica }) => replica)).size;

    beforeAll(async () => {
      api = await startUpstream((_, response) => sendJson(response, NUMBERS));
      const [database, port] = [await postgresSettings(), await freePort()];
      pooler = pooled ? await startPgBouncer(database.DATABASE_URL) : undefined;
      url = `http://127.0.0.1:${port}`;
      const env = {
        ...database,
        DATABASE_URL: pooler?.url ?? database.DATABASE_URL,
        PUBLIC_URL: url,
        PROXY_ALLOWED_DOMAINS: api.origin,
        REACHER_TRUSTED_PROXIES: '1',
        REACHER_RATE_LIMIT: String(LIMIT),
        REACHER_APPROVAL_WAIT_SECONDS: '0',
      };
      // Together, so that both find an empty database to migrate.
      replicas = await Promise.all([startReacher({ env, ownProcess: true }), startReacher({ env, ownProcess: true })]);
      [first] = replicas;
      nginx = await startNginx(
        port,
        replicas.map((it) => it.url),
      );
      visitor = createVisitor(url);
      home = await visitor.join((await first.api('POST', `/members/${OWNER}/reset`)).link);
    });
    afterAll(async () => {
      await Promise.all([nginx, ...replicas, api].map((it) => it.stop()));
      await pooler?.stop();
    });

    test('statements go unprepared only behind a pooler', () => {
      expect(replicas.map((it) => it.output().includes('leads to a pooler'))).toEqual([pooled, pooled]);
    });

    test('an OAuth flow changes replica at every step, and its revocation holds on both', async () => {
      const client = await registerClient(url);
      const { access_token, refresh_token } = await client.refresh((await client.connect(visitor)).refresh_token);
      const both = async () => [await get(access_token, '/oauth'), await get(access_token, '/oauth')];
      const served = await both();
      expect([served, replicasOf(served)]).toMatchObject([[{ success: true }, { success: true }], 2]);
      await client.revoke(refresh_token);
      expect(await both()).toMatchObject([{ http: 401 }, { http: 401 }]);
    });

    test('a code sent to both at once is redeemed once', async () => {
      const client = await registerClient(url);
      const code = await client.code(visitor);
      const replies = await Promise.all([client.redeem(code), client.redeem(code)]);
      expect(replies.map(({ status }) => status).sort()).toEqual([200, 400]);
    });

    test('a rate limit is one limit', async () => {
      const { token } = await first.member('busy@example.com');
      const results = await Promise.all(Array.from({ length: LIMIT + 20 }, () => get(token, '/limited')));
      const refused = results.filter(({ success }) => !success);
      expect([hits('/limited'), replicasOf(results)]).toEqual([LIMIT, 2]);
      expect(refused.map(({ code }) => code)).toEqual(Array(20).fill('rate_limited'));
    });

    test('a new rule holds on both at once, and its approval runs one of several racing calls', async () => {
      const { token } = await first.member(OWNER);
      const post = () => get(token, '/guarded', { method: 'POST' });
      await Promise.all([get(token, '/'), get(token, '/')]);
      await first.rule('ask', { everyone: true, connection: `127.0.0.1:${api.port}`, path: '/guarded' });
      const asked = [await post(), await post()];
      expect([asked[0].code, asked[1].approval_url, replicasOf(asked)]).toEqual([
        'approval_required',
        asked[0].approval_url,
        2,
      ]);
      await visitor.submit(home, { decision: 'approve' }, asked[0].approval_url);
      const raced = await Promise.all(Array.from({ length: 6 }, post));
      expect([raced.filter(({ success }) => success).length, hits('/guarded')]).toEqual([1, 1]);
    });

    test('a cursor reads on from either', async () => {
      const { token } = await first.member('reader@example.com');
      const pages = [await get(token, '/long', { max_chars: 1_000 })];
      while (pages.at(-1).cursor)
        pages.push(await get(token, '/long', { max_chars: 1_000, cursor: pages.at(-1).cursor }));
      expect([pages.flatMap(({ body }) => body), replicasOf(pages), hits('/long')]).toEqual([NUMBERS, 2, 1]);
    });

    test.skipIf(!hasSshd)('a job is read and stopped from the replica that does not hold it', async (context) => {
      const [sshd, member] = [await startSshd(), await first.member('ops@example.com')];
      context.onTestFinished(sshd.stop);
      await sshd.register(first, 'web', [member]);
      await first.rule('allow', { member: member.email, host: 'web' });
      const [gate, pidFile] = [join(sshd.home, 'gate'), join(sshd.home, 'pid')];
      const command = `echo $$ > ${pidFile}; until [ -e ${gate} ]; do sleep 0.1; done; echo late; exec sleep 100`;
      const { job, replica: holder } = await call(member.token, 'ssh_exec', { hostname: 'web', command, wait: 0 });
      async function elsewhere(args) {
        const result = await call(member.token, 'ssh_exec', { job, wait: 0, ...args });
        expect(result.replica).not.toBe(holder);
        // The holder's turn.
        await fetch(`${url}/health`);
        return result;
      }
      await expect.poll(() => existsSync(pidFile)).toBe(true);
      writeFileSync(gate, '');
      let read;
      do read = await elsewhere({ wait: 1 });
      while (read.running && !read.stdout);
      expect(read).toMatchObject({ running: true, stdout: 'late\n' });
      expect(await elsewhere({ stop: true })).toMatchObject({ success: true, stopped: true });
      expect(isRunning(readFileSync(pidFile, 'utf8'))).toBe(false);
    });

    test.skipIf(!hasChromium)('a page opened through one is read through the other', async (context) => {
      const [site, member] = [await startSite({ '/': '<title>Kept</title>' }), await first.member('web@example.com')];
      context.onTestFinished(site.stop);
      await first.rule('allow', { member: member.email, site: site.origin });
      const browse = (command) => call(member.token, 'browser', { command });
      const results = [await browse(`open ${site.origin}`), await browse('get title')];
      expect([results, replicasOf(results)]).toMatchObject([[{ success: true }, { stdout: 'Kept' }], 2]);
      await browse('close');
    });

    test("a client's own forwarded headers count for nothing", async () => {
      const headers = {
        'x-forwarded-for': '203.0.113.9',
        'x-forwarded-host': 'forged.example',
        'x-forwarded-proto': 'https',
      };
      const metadata = await (await fetch(`${url}/.well-known/oauth-authorization-server`, { headers })).json();
      expect(metadata).toMatchObject({ issuer: url, token_endpoint: `${url}/oauth/token` });
      const stranger = createVisitor(url);
      const csrf = /name="csrf" value="([^"]+)"/.exec((await stranger.go('/signin')).html)[1];
      const body = new URLSearchParams({ csrf, email: OWNER, password: PASSWORD });
      await stranger.go('/signin', { method: 'POST', body, headers });
      expect((await first.api('GET', '/audit?limit=1'))[0]).toMatchObject({
        kind: 'signin',
        detail: { address: '127.0.0.1' },
      });
    });

    test.runIf(pooled)('a backup is made and restored', async () => {
      const [dir, { DATABASE_URL }] = [scratchDir(), await postgresSettings()];
      expect(await first.cli(['backup', join(dir, 'backup')])).toMatchObject({ code: 0 });
      const env = { ...first.env, DATABASE_URL: new URL(new URL(DATABASE_URL).pathname, pooler.url).href };
      expect(await launch(['restore', 'backup'], { dir, env }).exited).toMatchObject({ code: 0 });
    });

    test('one leaves under load, every call that ran is answered, and the chains of both verify', async () => {
      const { token } = await first.member('steady@example.com');
      const results = [];
      const senders = Array.from({ length: 4 }, async () => {
        for (let n = 0; n < 20; n++) {
          if (results.push(await get(token, '/steady')) === 12) process.kill(replicas[1].pid);
        }
      });
      await Promise.all(senders);
      // The kernel resets a connection that is still queued when the port closes: at most one for each sender.
      const failed = results.filter(({ success }) => !success);
      expect(failed.length).toBeLessThanOrEqual(senders.length);
      expect([failed.filter(({ http }) => http !== 502), hits('/steady')]).toEqual([[], 80 - failed.length]);
      expect(await first.api('POST', '/audit/verify')).toMatchObject({ ok: true });
    });
  });
});
