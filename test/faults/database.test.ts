import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sendJson } from '../support/loopback.ts';
import { registerClient } from '../support/oauth.ts';
import { sql, startPostgres } from '../support/postgres.ts';
import { hasPostgres, postgresSettings } from '../support/reacher.ts';
import { startRelay } from '../support/scripted-ssh.ts';
import { createVisitor } from '../support/visitor.ts';
import { PATIENT, startScene } from './scene.ts';

const POOL_SIZE = 3;

describe.skipIf(!hasPostgres)('under load, when Postgres', () => {
  let postgres, network, directUrl, scene, visitor, client;
  const health = async () => (await fetch(`${scene.reacher.url}/health`)).status;

  beforeAll(async () => {
    postgres = await startPostgres();
    const settings = await postgresSettings(postgres.url);
    directUrl = settings.DATABASE_URL;
    const relayed = new URL(directUrl);
    network = await startRelay(Number(relayed.port));
    relayed.port = network.port;
    const limits = { DATABASE_POOL_SIZE: String(POOL_SIZE), DATABASE_TIMEOUT_SECONDS: '4' };
    scene = await startScene({ ...settings, DATABASE_URL: relayed.href, ...limits });
    visitor = createVisitor(scene.reacher.url);
    await visitor.join(scene.reacher.ownerLink);
    client = await registerClient(scene.reacher.url);
  });
  afterAll(async () => {
    await scene.stop();
    await network.stop();
    postgres.remove();
  });

  test.each([
    ['stops', 'fast'],
    ['crashes', 'immediate'],
  ])('%s, every door says so, nobody is signed out, and service resumes', async (_, mode) => {
    const tokens = await client.connect(visitor);
    const [load, running] = [await scene.load(), await scene.hold()];
    postgres.stop(mode);
    try {
      await load.sees('unavailable');
      sendJson(running.response, { done: true });
      expect(await running.result).toMatchObject({ success: true, body: { done: true } });
      expect(await scene.post(undefined, { token: tokens.access_token })).toMatchObject({ code: 'unavailable' });
      expect(await scene.change()).toMatchObject({ code: 'unavailable' });
      expect(await client.refresh(tokens.refresh_token)).toMatchObject({
        status: 503,
        error: 'temporarily_unavailable',
      });
      expect(await visitor.go('/')).toMatchObject({ status: 503, html: expect.stringContaining('not answering') });
      expect(await health()).toBe(503);
    } finally {
      postgres.start();
    }
    await load.survives('unavailable');
    expect((await scene.outcomes()).get(running.path)).toBe('unknown');
    const statuses = [
      await health(),
      (await client.refresh(tokens.refresh_token)).status,
      (await visitor.go('/')).status,
    ];
    expect(statuses).toEqual([200, 200, 200]);
  });

  test('goes silent, its connections are given up, also in the middle of BEGIN', async () => {
    const load = await scene.load({ changes: false });
    network.freeze();
    await load.sees('unavailable', 1);
    await load.survives('unavailable');

    // If a failed BEGIN kept its connection, this many would leave none.
    for (let n = 0; n < POOL_SIZE; n++) {
      await expect.poll(health).toBe(200);
      network.freeze();
      const change = scene.change();
      await expect.poll(() => [...network.sockets].some((it) => it.read()?.includes('begin'))).toBe(true);
      network.cut();
      expect(await change).toMatchObject({ code: 'unavailable' });
    }
    expect(await scene.change()).toMatchObject({ code: 'ok' });
  });

  const stuck = async () =>
    (await sql(directUrl, `select pid from pg_stat_activity where wait_event_type = 'Lock'`)).map(({ pid }) => pid);

  async function whileLocked(table, work) {
    const locker = new pg.Client(directUrl);
    await locker.connect();
    try {
      await locker.query(`begin; lock table ${table}`);
      await work();
    } finally {
      await locker.end();
    }
  }

  test.each(['tokens', 'audit'])('is stuck on %s, calls are refused, and nothing piles up', async (table) => {
    const load = await scene.load();
    await whileLocked(table, async () => {
      await expect.poll(stuck).not.toEqual([]);
      const abandoned = await stuck();
      await load.sees('unavailable', 1);
      await expect.poll(async () => (await stuck()).filter((pid) => abandoned.includes(pid)), PATIENT).toEqual([]);
    });
    await load.survives('unavailable');
  });

  test('holds every connection of the pool, what waits is refused, and calls get through again', async () => {
    const load = await scene.load({ changes: false });
    await whileLocked('groups', async () => {
      const changes = Array.from({ length: POOL_SIZE * 3 }, () => scene.change());
      await expect.poll(async () => (await stuck()).length).toBeGreaterThanOrEqual(POOL_SIZE);
      expect(new Set((await Promise.all(changes)).map(({ code }) => code))).toEqual(new Set(['unavailable']));
      await load.sees('ok');
    });
    await load.survives('unavailable');
  });
});
