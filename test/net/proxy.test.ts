import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createAgents } from '../../server/net/agents.ts';
import { classifyName } from '../../server/net/classify.ts';
import { createGuard } from '../../server/net/guard.ts';
import { isExempt } from '../../server/net/proxy.ts';
import { readNetwork } from '../../server/settings/config.ts';
import { hasChromium } from '../support/chromium.ts';
import { startTinyproxy, startTlsNginx } from '../support/front.ts';
import { freePort, scratchDir, startUpstream } from '../support/loopback.ts';
import { program } from '../support/programs.ts';
import { OWNER, startReacher } from '../support/reacher.ts';

const networkWith = (env, dir = scratchDir()) => readNetwork({ env, dir });

/** A private authority. Every one has the same name, so that only its key tells them apart. */
function createAuthority() {
  const cwd = scratchDir();
  const make = (name, ...more) => {
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2';
    execFileSync('openssl', [...request.split(' '), '-out', `${name}.crt`, '-keyout', `${name}.key`, ...more], {
      cwd,
      stdio: 'pipe',
    });
    return { cert: readFileSync(join(cwd, `${name}.crt`)), key: readFileSync(join(cwd, `${name}.key`)) };
  };
  make('ca', '-subj', '/CN=Test authority');
  const leaf = ['-subj', '/CN=site', '-CA', 'ca.crt', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE'];
  return { path: join(cwd, 'ca.crt'), issue: (name) => make('site', ...leaf, '-addext', `subjectAltName=${name}`) };
}

test.each([
  ['example.com', 'api.example.com', true],
  ['.Example.com', 'example.com', true],
  ['*.example.com', 'a.b.example.com.', true],
  ['example.com', 'notexample.com', false],
  ['a.example, example.com:443', 'example.com', true],
  ['example.com:8443', 'example.com', false],
  ['10.0.0.0/8', '10.2.3.4', true],
  ['10.0.0.0/8', '11.2.3.4', false],
  ['0.1', '10.0.0.1', false],
  ['::1', '[::1]', true],
  ['fd00::/8 [::1]:443', '[fd00::5]', true],
  ['*', 'anything.example', true],
  ['', 'localhost', false],
])('NO_PROXY=%s and %s: %s', (no_proxy, host, expected) => {
  expect(isExempt(networkWith({ no_proxy, https_proxy: 'proxy:3128' }).exemptions, host, 443)).toBe(expected);
});

test.each([
  ['metadata.google.internal.', 'forbidden'],
  ['instance-data', 'forbidden'],
  ['wiki', 'private'],
  ['a.localhost', 'private'],
  ['api.default.svc.cluster.local', 'private'],
  ['api.example.com', 'public'],
])('the name %s is %s', (name, expected) => expect(classifyName(name)).toBe(expected));

test('either case is read, also from .env, and a bad value is named without its password', () => {
  const dir = scratchDir();
  writeFileSync(join(dir, '.env'), 'http_proxy=http://from-file:1\nhttps_proxy=http://from-file:1');
  const { proxies } = networkWith({ HTTPS_PROXY: 'http://from-env:1' }, dir);
  expect([proxies.http.hostname, proxies.https.hostname]).toEqual(['from-file', 'from-env']);
  expect(() => networkWith({ HTTPS_PROXY: 'socks5://u:hunter2@h:1' })).toThrow(/^HTTPS_PROXY: expected(?!.*hunter2)/);
  expect(() => networkWith({ HTTPS_PROXY: 'h:1', NO_PROXY: 'https://a.example' })).toThrow(/^NO_PROXY: "https/);
  expect(() => networkWith({ REACHER_CA_FILE: join(dir, '.env') })).toThrow(/^REACHER_CA_FILE: no certificates/);
});

describe.runIf(program('tinyproxy') && program('nginx'))(
  'through tinyproxy, to nginx under a private authority',
  () => {
    const at = {};
    let authority, nginx, proxy, exempt, reacher, owner, settings;

    beforeAll(async () => {
      authority = createAuthority();
      const sites = {
        trusted: authority.issue('IP:127.0.0.1'),
        misnamed: authority.issue('DNS:other.example'),
        foreign: createAuthority().issue('IP:127.0.0.1'),
      };
      for (const [name, site] of Object.entries(sites)) {
        site.port = await freePort();
        at[name] = `https://127.0.0.1:${site.port}`;
      }
      const plainPort = await freePort();
      nginx = await startTlsNginx(plainPort, Object.values(sites));
      proxy = await startTinyproxy(
        'reacher',
        'proxy-password-0123',
        Object.values(sites).map(({ port }) => port),
      );
      exempt = await startUpstream();
      Object.assign(at, {
        plain: `http://127.0.0.1:${plainPort}`,
        shut: `https://127.0.0.1:${plainPort}`,
        exempt: exempt.origin,
      });
      const url = `http://reacher:proxy%2Dpassword-0123@127.0.0.1:${proxy.port}`;
      settings = {
        https_proxy: url,
        HTTP_PROXY: url,
        no_proxy: `127.0.0.1:${exempt.port}`,
        REACHER_CA_FILE: authority.path,
      };
      reacher = await startReacher({ env: settings });
      owner = await reacher.member(OWNER);
      for (const [name, origin] of Object.entries(at)) {
        await reacher.api('POST', '/connections', { name, origin, auth: 'none', private: true });
        await reacher.rule('allow', { everyone: true, connection: name });
        await reacher.rule('allow', { everyone: true, site: origin });
      }
    });
    afterAll(() => Promise.all([reacher, nginx, proxy, exempt].map((it) => it?.stop())));

    const get = (url) => owner.call('fetch_external', { url });
    const tunnelsTo = (origin) => proxy.log().split(`CONNECT ${new URL(origin).host} `).length - 1;

    test('fetch_external takes a tunnel for https, a whole URL for http, and no proxy for an exempt target', async () => {
      expect(await get(at.trusted)).toMatchObject({ success: true, body: '<title>Hello over https</title>' });
      expect(await get(`${at.plain}/a?b=1`)).toMatchObject({ success: true, body: '<title>Hello over http</title>' });
      expect(await get(at.exempt)).toMatchObject({ success: true });
      expect(tunnelsTo(at.trusted)).toBe(1);
      expect(proxy.log()).toContain(`GET ${at.plain}/a?b=1 `);
      expect(proxy.log()).not.toContain(`:${exempt.port}`);
      expect(exempt.requests[0].headers).not.toHaveProperty('proxy-authorization');
      expect(reacher.output()).not.toContain('no effect');
    });

    test("another authority's certificate, another name's, and the proxy's refusal are each named", async () => {
      expect(await get(at.foreign)).toMatchObject({ code: 'tls_failed' });
      expect(await get(at.misnamed)).toMatchObject({
        code: 'tls_failed',
        hint: expect.stringContaining('another name'),
      });
      expect(await get(at.shut)).toMatchObject({ error: expect.stringContaining('The proxy answered 403') });
    });

    test.runIf(hasChromium)('the browser goes the same way, and refuses the same certificates', async () => {
      const open = async (url) => JSON.stringify(await owner.call('browser', { command: `open ${url}` }));
      const [before, plainBefore] = [at.trusted, at.plain].map(tunnelsTo);
      expect(await open(at.trusted)).toContain('Hello over https');
      expect(tunnelsTo(at.trusted)).toBeGreaterThan(before);
      expect(await open(`${at.plain}/browsed`)).toContain('Hello over http');
      expect(proxy.log()).toContain(`GET ${at.plain}/browsed `);
      const socket = `new Promise((done) => (new WebSocket('ws${at.plain.slice(4)}').onerror = () => done(1)))`;
      await owner.call('browser', { command: `eval "${socket}"` });
      expect(tunnelsTo(at.plain)).toBeGreaterThan(plainBefore);
      expect(await open(at.foreign)).toMatch(/"success":false.*ERR_CERT_AUTHORITY_INVALID/);
      expect(await open(at.misnamed)).toMatch(/"success":false.*ERR_CERT_COMMON_NAME_INVALID/);
    });

    test('what the guard refuses never reaches the proxy', async () => {
      const guard = createGuard('https://reacher.example', networkWith(settings));
      const agents = createAgents(guard);
      const { port } = new URL(at.plain);
      for (const url of [`${at.plain}/refused`, `http://localhost:${port}/refused`, `https://localhost:${port}`]) {
        await expect(agents.fetch([])(url)).rejects.toMatchObject({ code: 'address_refused' });
      }
      guard.protect(Number(port));
      await expect(agents.fetch([at.plain])(`${at.plain}/refused`)).rejects.toThrow('Reacher itself');
      await agents.close();
      expect(proxy.log()).not.toMatch(/\/refused|CONNECT localhost/);
    });

    test.each([
      ['a wrong password', (url) => url.replace('0123', 'wrong'), /answered 40[17].*user and password/],
      ['a proxy that is down', () => 'http://127.0.0.1:9', /The proxy cannot be reached.*HTTPS_PROXY/],
    ])('%s is named', async (_, change, expected) => {
      const agents = createAgents(
        createGuard('https://reacher.example', networkWith({ https_proxy: change(settings.https_proxy) })),
      );
      const { message, hint } = await agents
        .fetch([at.trusted])(at.trusted)
        .catch((error) => error);
      await agents.close();
      expect(`${message} ${hint}`).toMatch(expected);
    });

    test('the CLI takes the same way to a Reacher elsewhere, and none to its own', async () => {
      const remote = { ...settings, REACHER_URL: at.trusted, REACHER_TOKEN: 'any' };
      const before = tunnelsTo(at.trusted);
      await reacher.cli('doctor', { env: remote });
      expect(tunnelsTo(at.trusted)).toBeGreaterThan(before);
      const { stdout } = await reacher.cli('doctor', { env: settings });
      expect(stdout).toMatch(/^ok +proxy +https goes through http:\/\/127.0.0.1:\d+, /m);
      expect(stdout).toMatch(/^ok +authorities .*1 of 1/m);
      expect(stdout).toMatch(/^ok +token endpoint/m);
    });
  },
);
