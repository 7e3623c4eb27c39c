import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, mkdirSync, readdirSync, readFileSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { scratchDir, sendJson, startUpstream } from '../support/loopback.ts';
import { sql, startPostgres, unprivileged } from '../support/postgres.ts';
import { hasPostgres, OWNER, startReacher } from '../support/reacher.ts';

const mayMount = spawnSync('unshare', ['--mount', 'true']).status === 0;
const MB = 1024 * 1024;

function smallDisk(megabytes) {
  const dir = scratchDir();
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${megabytes}m`, 'none', dir]);
  onTestFinished(() => {
    execFileSync('umount', ['--lazy', dir]);
    rmSync(dir, { recursive: true });
  });
  const filler = join(dir, 'filler');
  return {
    dir,
    fill(leaving = 0) {
      const { bavail, bsize } = statfsSync(dir);
      writeFileSync(filler, Buffer.alloc(bavail * bsize - leaving), { flag: 'a' });
    },
    free: () => rmSync(filler),
  };
}

async function start(options) {
  const api = await startUpstream(({ url }, response) => sendJson(response, url === '/long' ? 'a'.repeat(50_000) : {}));
  const env = { ...options.env, PROXY_ALLOWED_DOMAINS: api.origin, REACHER_RATE_LIMIT: '10000' };
  const reacher = await startReacher({ ...options, env, ownProcess: true });
  onTestFinished(() => Promise.all([reacher.kill('SIGKILL'), api.stop()]));
  const owner = await reacher.member(OWNER);
  async function post(path = '/') {
    const params = { name: 'fetch_external', arguments: { method: 'POST', url: api.origin + path } };
    const { result, error } = await (await reacher.rpc(owner.token, 'tools/call', params)).json();
    return result ? JSON.parse(result.content[0].text) : error.data;
  }
  return { reacher, api, post, health: async () => (await fetch(`${reacher.url}/health`)).status };
}

async function failsAndRecovers({ reacher, api, post, health }, disk, cause) {
  disk.fill();
  // Postgres first uses up the room that is left in its pages.
  await expect.poll(post, { interval: 1 }).toMatchObject({ code: 'unavailable' });
  const sent = api.requests.length;
  expect(await health()).toBe(503);
  expect(reacher.output()).toMatch(cause);

  disk.free();
  expect(await health()).toBe(200);
  expect(await post()).toMatchObject({ success: true });
  expect(api.requests).toHaveLength(sent + 1);
  expect(await reacher.api('POST', '/audit/verify')).toMatchObject({ ok: true });

  disk.fill();
  await post();
  expect(await reacher.kill('SIGTERM')).toMatchObject({ code: 0 });
  disk.free();
}

describe.runIf(mayMount)('when the disk fills', () => {
  test('the embedded store stops keeping large results, then says so, recovers, and loses nothing', async () => {
    const disk = smallDisk(300);
    const dir = join(disk.dir, 'data');
    mkdirSync(dir);
    const scene = await start({ store: 'embedded', dir });
    disk.fill(100 * MB);
    expect(await scene.post('/long')).toMatchObject({ success: true, remaining: expect.stringContaining('could not') });
    await failsAndRecovers(scene, disk, /disk is full/);

    const again = await start({ store: 'embedded', dir });
    expect(await again.reacher.api('POST', '/audit/verify')).toMatchObject({ ok: true });
  });

  test.runIf(hasPostgres)('Postgres is reported unavailable, and service recovers', async () => {
    const disk = smallDisk(40);
    const postgres = await startPostgres();
    onTestFinished(postgres.remove);
    const space = join(disk.dir, 'space');
    mkdirSync(space);
    chownSync(space, unprivileged.uid, unprivileged.gid);
    await sql(postgres.url, `create tablespace small location '${space}'`);
    await sql(postgres.url, 'create database small tablespace small');
    const env = {
      DATABASE_URL: new URL('small', postgres.url).href,
      REACHER_MASTER_KEY: randomBytes(32).toString('base64'),
    };
    await failsAndRecovers(await start({ env }), disk, /No space left on device.*disk is full/);
  });
});

test.runIf(hasPostgres)('a backup leaves kept results out, and kill -9 leaves no copy of it', async () => {
  const TMPDIR = scratchDir();
  const { reacher, post } = await start({ env: { TMPDIR } });
  expect(await post('/long')).toHaveProperty('cursor');
  await reacher.cli('backup whole.gz');
  const backup = String(gunzipSync(readFileSync(join(reacher.dir, 'whole.gz'))));
  expect([backup.includes('["members"'), backup.includes('["kept_')]).toEqual([true, false]);

  // The lock stops the next backup halfway.
  const lock = reacher.sql('begin; lock table connections; select pg_sleep(100)').catch(() => {});
  const waiting = async (event) =>
    (
      await reacher.sql(
        `select pid from pg_stat_activity where datname = current_database() and wait_event = '${event}'`,
      )
    )[0];
  await expect.poll(() => waiting('PgSleep')).toBeDefined();
  const cutShort = reacher.cli('backup cut.gz');
  await expect.poll(() => waiting('relation')).toBeDefined();
  await reacher.kill('SIGKILL');
  await reacher.sql('select pg_terminate_backend($1)', [(await waiting('PgSleep')).pid]);
  await Promise.all([lock, cutShort]);
  expect(readdirSync(TMPDIR)).toEqual([]);
});
