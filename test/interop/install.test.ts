import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { LOOPBACK_DEFAULTS } from '../support/launch.ts';
import { freePort, scratchDir, sendJson, startUpstream } from '../support/loopback.ts';
import { OWNER } from '../support/reacher.ts';

const root = scratchDir();
const clone = join(root, 'clone');
const manifest = () => JSON.parse(readFileSync(join(clone, 'package.json'), 'utf8'));
// `npm run` hands down this checkout's own tools and npm's settings for it, which a stranger does not have.
const outside = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_(ENV|PATH)$)/.test(name))),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
};

async function run(cwd, line, env = {}) {
  const [program, ...args] = line.split(' ');
  return (await promisify(execFile)(program, args, { cwd, env: { ...outside, ...env } })).stdout.trim();
}

/** Starts a service for one test, and resolves to what it has printed once it runs. */
function serve(cwd, line, env) {
  const [program, ...args] = line.split(' ');
  const options = { cwd, env: { ...outside, ...env }, detached: true, stdio: ['ignore', 'pipe', 'inherit'] };
  const service = spawn(program, args, options);
  const closed = once(service, 'close');
  onTestFinished(() => {
    if (service.exitCode === null) process.kill(-service.pid, 'SIGINT');
    return closed;
  });
  return new Promise((resolve, reject) => {
    let printed = '';
    service.stdout.on('data', (text) => {
      printed += text;
      if (printed.includes('MCP URL')) resolve(printed);
    });
    closed.then(([code]) => reject(new Error(`${line} exited with ${code}: ${printed}`)));
  });
}

async function pack() {
  await run(clone, 'npm ci --ignore-scripts');
  await run(clone, 'npm pack');
  rmSync(join(clone, 'node_modules'), { recursive: true });
  return join(clone, `reacher-${manifest().version}.tgz`);
}

beforeAll(() => run(process.cwd(), `git clone --quiet . ${clone}`));
afterAll(() => rmSync(root, { recursive: true, force: true }));

test('npm start in a fresh clone installs, builds and serves, and changes no tracked file', async () => {
  const dir = join(root, 'fresh');
  await run(root, `git clone --quiet ${clone} ${dir}`);
  const env = { ...LOOPBACK_DEFAULTS, REACHER_DATA_DIR: join(root, 'fresh-data'), PORT: String(await freePort()) };
  const [, url] = /MCP URL +(\S+)/.exec(await serve(dir, 'npm start', env));
  const token = await run(dir, `npx --no -- reacher token create ${OWNER}`, env);
  const response = await fetch(url, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' }),
  });
  expect((await response.json()).result.tools.map(({ name }) => name)).toContain('fetch_external');
  expect(await run(dir, 'git status --porcelain')).toBe('');
});

describe.each([
  ['tarball', pack],
  ['git-url', () => `git+file://${clone}`],
])('the last commit, installed from a %s', (kind, source) => {
  const dir = join(root, kind);
  const installed = join(dir, 'node_modules', 'reacher');
  const env = { ...LOOPBACK_DEFAULTS, REACHER_DATA_DIR: join(dir, 'data') };
  // --no: never fall back to a package of that name in the registry.
  const reacher = (args) => run(dir, `npx --no -- reacher ${args}`, env);

  beforeAll(async () => {
    mkdirSync(dir);
    writeFileSync(join(dir, 'package.json'), '{}');
    await run(dir, `npm install ${await source()}`);
  });

  test('holds what the manifest lists, and no tests or sources', async () => {
    expect(manifest().files.filter((file) => !existsSync(join(installed, file)))).toEqual([]);
    expect(
      readdirSync(installed, { recursive: true }).filter((file) => /^(test|server\/.*\.tsx?)$/.test(file)),
    ).toEqual([]);
    expect(await reacher('--version')).toBe(manifest().version);
  });

  test('npx reacher serve migrates, serves the console, and makes a signed and audited call', async () => {
    // Large enough to be shaped on a worker, whose file must have been shipped too.
    const items = Array.from({ length: 20_000 }, (_, id) => ({ id, text: 'x'.repeat(100) }));
    const api = await startUpstream((_, response) => sendJson(response, { count: items.length, items }));
    onTestFinished(api.stop);
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    const settings = `PORT=${port}\nPROXY_ALLOWED_DOMAINS=${api.origin}\nFETCH_EXTERNAL_TOKEN_MAP={"127.0.0.1":"KEY"}\n`;
    writeFileSync(join(dir, '.env'), `${settings}KEY=the-owners-api-token\n`);

    await serve(dir, 'npx --no -- reacher serve', env);
    await expect.poll(async () => (await fetch(`${url}/health`)).status).toBe(200);

    for (const asset of readdirSync(join(clone, 'server/console/assets'))) {
      const served = await (await fetch(`${url}/${asset}`)).text();
      expect(served).toBe(readFileSync(join(clone, 'server/console/assets', asset), 'utf8'));
    }
    const params = { name: 'fetch_external', arguments: { url: api.origin, pick: ['count'] } };
    const response = await fetch(`${url}/mcp`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${await reacher(`token create ${OWNER}`)}`,
        'content-type': 'application/json',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
    });
    const { result } = await response.json();
    expect(JSON.parse(result.content[0].text)).toMatchObject({ success: true, body: { count: 20_000 } });
    expect(api.requests[0].headers.authorization).toBe('Bearer the-owners-api-token');
    expect(await reacher('audit list --json')).toContain('fetch_external');
  });
});
