import { fileURLToPath } from 'node:url';
import { sql } from 'drizzle-orm';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import { ReacherError } from '../core/errors.js';
import type { Db } from './db.js';

const FOLDER = fileURLToPath(new URL('../../migrations', import.meta.url));
const LOCK = 0x72656163; // "reac"

/**
 * Applies the missing migrations, all or none. Drizzle's own runner takes no lock and accepts a newer database.
 * The lock is the transaction's, so it also holds through a pooler.
 */
export async function migrate(db: Db): Promise<void> {
  const migrations = readMigrationFiles({ migrationsFolder: FOLDER });
  await db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(${LOCK})`);
    await tx.execute(sql`create table if not exists migrations (version integer primary key, hash text not null)`);
    const { rows: applied } = await tx.execute<{ hash: string }>(sql`select hash from migrations order by version`);
    if (applied.some(({ hash }, index) => hash !== migrations[index]?.hash)) {
      throw new ReacherError('conflict', 'This database was written by a newer release of Reacher', {
        hint: 'Upgrade Reacher, or restore a backup made by this release.',
      });
    }
    for (const [index, migration] of [...migrations.entries()].slice(applied.length)) {
      for (const statement of migration.sql) await tx.execute(sql.raw(statement));
      await tx.execute(sql`insert into migrations values (${index + 1}, ${migration.hash})`);
    }
  });
}
