import { existsSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { refusalOf, WRONG_KEY } from '../service/refusals.ts';
import { scratchDir } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';

test('the embedded store: first start, a second process, kill -9, SIGTERM, and its master key', async () => {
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
  const second = await startReacher({ store: 'embedded', dir, ownProcess: true });
  expect((await second.rpc(token, 'ping')).status).toBe(200);
  expect((await second.kill()).code).toBe(0);

  expect(await refusalOf({ dir, env: { REACHER_MASTER_KEY: WRONG_KEY } })).toContain('master key is not the one');
  renameSync(join(dir, 'master.key'), join(dir, 'elsewhere'));
  expect(await refusalOf({ dir })).toContain('master key of this database is missing');
  expect(existsSync(join(dir, 'master.key'))).toBe(false);
  await second.stop();
});
