import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hasChromium } from '../support/chromium.ts';
import { startIdentityProvider } from '../support/identity-provider.ts';
import { launch, runCli } from '../support/launch.ts';
import { freePort, scratchDir, sendJson, startUpstream } from '../support/loopback.ts';
import { sql } from '../support/postgres.ts';
import { hasPostgres, OWNER, postgresSettings, startReacher } from '../support/reacher.ts';
import { device, startTailscale } from '../support/tailscale.ts';

const SECRET = 'good-secret-0123456789';
const NO_BROWSER = { BROWSER_EXECUTABLE: '/bin/false' };

async function doctor(dir, env = {}, flags = [], run = runCli) {
  const { code, stdout } = await run(['doctor', '--json', ...flags], { dir, env });
  const { ok, findings } = JSON.parse(stdout);
  expect(code).toBe(ok ? 0 : 1);
  for (const { status, fix } of findings) if (status === 'fail' || status === 'warn') expect(fix).toBeTruthy();
  const said = findings.map(({ check, status, message, fix = '' }) => [check, `${status}: ${message} ${fix}`]);
  return { passed: ok, ...Object.fromEntries(said) };
}
const like = (patterns) =>
  Object.fromEntries(Object.entries(patterns).map(([check, pattern]) => [check, expect.stringMatching(pattern)]));

describe.skipIf(!hasPostgres)('a running service', () => {
  let reacher, api, tailscale;
  const connect = async (name, settings, secret) => {
    await reacher.api('POST', '/connections', { name, origin: `${api.origin}/${name}`, private: true, ...settings });
    await reacher.rule('allow', { everyone: true, connection: name });
    if (secret) await reacher.api('PUT', `/credentials/${name}`, { shared: true, secret });
  };
  beforeAll(async () => {
    api = await startUpstream(({ url, headers: { authorization } }, response) => {
      if (authorization !== `Bearer ${SECRET}`) return sendJson(response, { rejected: authorization }, 401);
      if (url === '/portal') return response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Sign in</h1>');
      sendJson(response, {}, url === '/bare' ? 404 : 200);
    });
    tailscale = await startTailscale([device('pi'), device('nas', { connectedToControl: false })]);
    reacher = await startReacher({ env: { ...tailscale.env, ...NO_BROWSER } });
    await connect('github', { preset: 'github' }, SECRET);
    await connect('bare', {}, SECRET);
    await connect('portal', {}, SECRET);
    await connect('personal', {});
  });
  afterAll(() => Promise.all([reacher.stop(), api.stop(), tailscale.stop()]));

  test("passes on its own settings, not the shell's, and audits what it sends", async () => {
    // Only this replica has a Chromium to start.
    const whole = await startReacher({ env: { ...reacher.env, BROWSER_EXECUTABLE: undefined } });
    onTestFinished(whole.stop);
    expect(await doctor(whole.dir)).toMatchObject({
      passed: true,
      ...like({
        database: /^ok/,
        'master key': /^ok/,
        chromium: hasChromium ? /^ok: .*Chrome\/\d/ : /^(ok|warn)/,
        tailnet: /^ok: 1 of 2/,
        'connection github': /^ok: GET .*\/github\/user: 200/,
        'connection bare': /^ok: .*404.*not proven/,
        'connection portal': /^warn: .*a web page.*--path/,
        'connection personal': /^skip: .*no credential.*--member/,
        'public URL': /^warn: .*only this machine/,
        'issuer metadata': /^ok: .*metadata documents/,
        'token endpoint': /^ok/,
      }),
    });
    const rows = await reacher.api('GET', '/audit');
    expect(rows.map(({ action }) => action)).toContain('doctor.run');
    expect(rows).toContainEqual(expect.objectContaining({ action: 'connection.test', target: 'github' }));
  });

  test('names each broken part with its fix, and no secret', async () => {
    tailscale.tokens.clear();
    await connect('stale', {}, 'stale-secret-0123456789');
    await connect('down', { origin: `http://127.0.0.1:${await freePort()}` }, SECRET);
    const { code, stdout, stderr } = await reacher.cli('doctor');
    expect(code).toBe(1);
    expect(stdout).toMatch(/^FAIL +tailnet .*refused.*\n +-> .*TAILSCALE_API_KEY/m);
    expect(stdout).toMatch(/^FAIL +connection stale .*401.*\n +-> .*reacher credential set stale/m);
    expect(stdout).toMatch(/^FAIL +connection down .*refused the connection/m);
    expect(stdout).toMatch(/^FAIL +chromium .*did not start/m);
    expect(stdout).not.toMatch(/secret-0123456789|tskey/);
    expect(stderr).toContain('4 failed');
  });

  test("an admin elsewhere cannot spend a colleague's credential", async () => {
    await reacher.member('lead@example.com', { role: 'admin' });
    await reacher.api('PUT', '/credentials/personal', { member: OWNER, secret: SECRET });
    const { token } = await reacher.api('POST', '/tokens', { member: 'lead@example.com', admin: true });
    const remote = { REACHER_URL: reacher.url, REACHER_TOKEN: token };
    expect((await doctor(scratchDir(), remote, ['--member', OWNER])).service).toMatch(/^fail: Only the CLI on/);
    expect((await doctor(scratchDir(), remote))['connection personal']).toMatch(/^skip/);
    expect(api.requests.map(({ url }) => url)).not.toContain('/personal');
  });
});

test("with an outside issuer, that one's metadata and keys are read", async () => {
  const idp = await startIdentityProvider();
  const issuers = { REACHER_OAUTH_ISSUER: idp.issuer, REACHER_OIDC_ISSUER: idp.issuer, REACHER_OIDC_CLIENT_ID: 'a' };
  const reacher = await startReacher({ env: { ...issuers, ...NO_BROWSER } });
  idp.serve(reacher.url);
  expect(await doctor(reacher.dir)).toMatchObject(
    like({
      chromium: /^fail: Chromium did not start/,
      'company sign-in': /^ok/,
      'issuer keys': /^ok/,
      'issuer metadata': /^ok: .*dynamic registration/,
      'token endpoint': `^ok: ${idp.issuer}`,
    }),
  );
  idp.down = true;
  expect(await doctor(reacher.dir)).toMatchObject(
    like({ 'company sign-in': /^fail/, 'issuer keys': /^fail/, 'issuer metadata': /^fail: .*503/ }),
  );
  await Promise.all([reacher.stop(), idp.stop()]);
});

describe('without a running service', () => {
  test.each([
    ['DRY_RUN=maybe', /^fail: .env, line 1: DRY_RUN/],
    ['DRY_RUN on', /^fail: .env, line 1/],
    ['REACHER_PASSWORDS=off', /^fail: .*nobody could sign in/],
    ['SSH_KEY_PATH=missing', /^fail: SSH_KEY_PATH/],
    ['PROXY_ALLOWED_DOMAINS=localhost\nFETCH_EXTERNAL_TOKEN_MAP={"localhost":"UNSET"}', /^fail: .*UNSET/],
  ])('%j is named', async (dotenv, settings) => {
    const dir = scratchDir();
    writeFileSync(join(dir, '.env'), dotenv);
    expect(await doctor(dir)).toMatchObject(like({ settings }));
  });

  test('a taken port, a dead proxy and a dead tunnel are named, and no database is made', async () => {
    const [dir, tailscale, dead] = [scratchDir(), await startTailscale(), await freePort()];
    const env = {
      ...tailscale.env,
      ...NO_BROWSER,
      PORT: String(tailscale.port),
      TS_SOCKS5_SERVER: `127.0.0.1:${await freePort()}`,
      BROWSER_CDP_PORT: String(dead),
      PUBLIC_URL: `http://127.0.0.1:${dead}`,
      REACHER_TYPO: '1',
    };
    const apart = (...command) => launch(...command).exited;
    expect(await doctor(dir, env, [], apart)).toMatchObject(
      like({
        service: /^fail: .*reacher serve/,
        settings: /^warn: .*REACHER_TYPO/,
        port: /^fail: .*EADDRINUSE/,
        database: /^skip/,
        tailnet: /^fail: .*TS_SOCKS5_SERVER/,
        'attached browser': /^fail: No browser answers/,
        challenge: /^fail: .*Start the tunnel/,
      }),
    );
    expect(existsSync(join(dir, 'db'))).toBe(false);
    await tailscale.stop();
  });

  test("the embedded store's lost key is named", async () => {
    const reacher = await startReacher({ store: 'embedded' });
    await reacher.kill();
    rmSync(join(reacher.dir, 'master.key'));
    expect(await doctor(reacher.dir, NO_BROWSER)).toMatchObject(
      like({ database: /^ok: The embedded/, 'master key': /^fail: .*missing from/ }),
    );
    await reacher.stop();
  });
});

/** A way to a database that can be taken down, and then refuses connections as a stopped Postgres does. */
async function startLink(databaseUrl) {
  const [url, port, sockets] = [new URL(databaseUrl), await freePort(), new Set()];
  const target = Number(url.port);
  const server = createServer((socket) => {
    sockets.add(socket);
    pipeline(socket, connect(target, '127.0.0.1'), socket, () => {});
  });
  const up = () => once(server.listen(port, '127.0.0.1'), 'listening');
  function down() {
    for (const socket of sockets) socket.destroy();
    return new Promise((resolve) => server.close(resolve));
  }
  await up();
  url.port = port;
  return { url: url.href, up, down };
}

test.runIf(hasPostgres)('Postgres is checked when new, with a wrong or half-rotated key, and when down', async () => {
  const settings = await postgresSettings();
  const link = await startLink(settings.DATABASE_URL);
  onTestFinished(link.down);
  const env = { ...settings, DATABASE_URL: link.url, ...NO_BROWSER };
  const stopped = (more = {}) => doctor(scratchDir(), { ...env, ...more });
  expect((await stopped()).database).toMatch(/^ok: .*next start makes/);
  expect(await sql(env.DATABASE_URL, "select * from pg_tables where schemaname = 'public'")).toEqual([]);

  const reacher = await startReacher({ env });
  onTestFinished(reacher.stop);
  const newKey = { REACHER_MASTER_KEY: randomBytes(32).toString('base64') };
  expect((await stopped(newKey))['master key']).toMatch(/^fail: .*not the one/);
  const rotating = { ...newKey, REACHER_PREVIOUS_MASTER_KEY: env.REACHER_MASTER_KEY };
  expect((await stopped(rotating))['master key']).toMatch(/^warn: .*reacher key rotate/);

  await link.down();
  const reports = await Promise.all([doctor(reacher.dir), stopped()]).finally(link.up);
  const down = like({ database: /^fail: .*ECONNREFUSED.*DATABASE_URL/, 'master key': /^skip/ });
  expect(reports).toMatchObject([{ ...down, ...like({ service: /^ok/ }) }, down]);
});
