import { existsSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runCli } from '../support/launch.ts';
import { scratchDir } from '../support/loopback.ts';
import { hasPostgres, OWNER, postgresSettings, startReacher } from '../support/reacher.ts';

const refusalOf = async (options) => {
  const { code, stderr } = await runCli(['serve'], options);
  expect(code).toBe(1);
  return stderr;
};
const WRONG_KEY = Buffer.alloc(32, 7).toString('base64');

test('the embedded store: first start, a second process, kill -9, and its master key', async () => {
  const dir = join(scratchDir(), 'a-path-longer-than-a-socket-allows-'.repeat(4));
  mkdirSync(dir);
  const first = await startReacher({ store: 'embedded', dir, ownProcess: true });
  for (const step of [`${first.url}/mcp`, `${first.url}/invite/`, 'claude mcp add', 'curl', 'PUBLIC_URL']) {
    expect(first.output()).toContain(step);
  }
  expect(first.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(await (await fetch(`${first.url}/health`)).json()).toEqual({ status: 'ok' });
  for (const file of ['master.key', 'cli.json']) expect(statSync(join(dir, file)).mode & 0o777).toBe(0o600);

  expect(await refusalOf({ dir })).toContain('already using the embedded database');
  const token = (await first.cli(['token', 'create', OWNER])).stdout.trim();

  await first.kill('SIGKILL');
  const second = await startReacher({ store: 'embedded', dir });
  expect((await second.rpc(token, 'ping')).status).toBe(200);
  await second.kill();

  expect(await refusalOf({ dir, env: { REACHER_MASTER_KEY: WRONG_KEY } })).toContain('master key is not the one');
  renameSync(join(dir, 'master.key'), join(dir, 'elsewhere'));
  expect(await refusalOf({ dir })).toContain('master key of this database is missing');
  expect(existsSync(join(dir, 'master.key'))).toBe(false);
  await second.stop();
});

describe.skipIf(!hasPostgres)('on Postgres', () => {
  test('replicas that start together on an empty database agree on one team', async () => {
    const env = await postgresSettings();
    const replicas = await Promise.all([1, 2, 3].map(() => startReacher({ env })));
    const { token } = await replicas[0].member(OWNER);
    expect(await Promise.all(replicas.map(async (it) => (await it.rpc(token, 'ping')).status))).toEqual([
      200, 200, 200,
    ]);
    await Promise.all(replicas.map((it) => it.stop()));
  });

  test('a wrong master key and a newer database are refused', async () => {
    const reacher = await startReacher();
    const { dir, env } = reacher;
    await reacher.kill();
    expect(await refusalOf({ dir, env: { ...env, REACHER_MASTER_KEY: WRONG_KEY } })).toContain(
      'master key is not the one',
    );
    await reacher.sql(`insert into migrations values (999, 'of a later release')`);
    expect(await refusalOf({ dir, env })).toContain('newer release');
    await reacher.stop();
  });

  test('the owner follows REACHER_OWNER_EMAIL', async () => {
    const before = await startReacher();
    await before.stop();
    const after = await startReacher({ env: { ...before.env, REACHER_OWNER_EMAIL: 'Lead@Example.com' } });
    expect(await after.api('GET', '/members')).toMatchObject([
      { email: 'lead@example.com', owner: true, role: 'admin' },
    ]);
    await after.stop();
  });
});
