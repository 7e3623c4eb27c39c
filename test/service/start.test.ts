import { describe, expect, test } from 'vitest';
import { hasPostgres, OWNER, postgresSettings, startReacher } from '../support/reacher.ts';
import { refusalOf, WRONG_KEY } from './refusals.ts';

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
