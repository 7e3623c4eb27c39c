import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { sql } from 'drizzle-orm';
import { expect, onTestFinished, test, vi } from 'vitest';
import { built, copyDatabase } from '../support/launch.ts';
import { scratchDir } from '../support/loopback.ts';

test('a commit is on the disk before it is confirmed, and a checkpoint puts the tables there', async () => {
  const dir = scratchDir();
  copyDatabase(process.env.TEST_EMBEDDED_EMPTY, { dir, env: {} });
  const { db, close } = await (await built('store/engine/embedded')).openEmbedded(dir, console);
  onTestFinished(() => close().then(() => fs.rmSync(dir, { recursive: true })));

  async function syncedBy(statement) {
    const paths = [];
    const spy = vi
      .spyOn(fs, 'fsyncSync')
      .mockImplementation((it) => paths.push(fs.readlinkSync(`/proc/self/fd/${it}`)));
    syncBuiltinESMExports();
    await db.execute(statement).finally(() => {
      spy.mockRestore();
      syncBuiltinESMExports();
    });
    return paths;
  }
  expect(await syncedBy(sql`create table kept as select 1`)).toContainEqual(expect.stringContaining('/pg_wal/'));
  expect(await syncedBy(sql`select from kept`)).toEqual([]);
  expect(await syncedBy(sql`checkpoint`)).toContainEqual(expect.stringContaining('/base/'));
});
