import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { sql } from 'drizzle-orm';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import type { Db } from './db.js';

const FOLDER = fileURLToPath(new URL('../../../migrations', import.meta.url));
const LOCK = 0x72656163; // "reac"

const tableSchema = z.object({
  name: z.string(),
  columns: z.record(z.string(), z.object({ name: z.string(), type: z.string(), generated: z.unknown().optional() })),
  foreignKeys: z.record(z.string(), z.object({ tableTo: z.string() })),
});
export type Table = z.infer<typeof tableSchema>;

/** The schema's version in this release: the number of its migrations. */
export function latestVersion(): number {
  return readMigrationFiles({ migrationsFolder: FOLDER }).length;
}

/** Our tables at a version of the schema, each after those that it refers to. */
export function tablesAt(version: number): Table[] {
  const snapshot = readFileSync(join(FOLDER, 'meta', `${String(version - 1).padStart(4, '0')}_snapshot.json`), 'utf8');
  const tables = Object.values(
    z.object({ tables: z.record(z.string(), tableSchema) }).parse(JSON.parse(snapshot)).tables,
  );
  const depthOf = ({ name, foreignKeys }: Table): number => {
    const parents = tables.filter(
      (it) => it.name !== name && Object.values(foreignKeys).some(({ tableTo }) => tableTo === it.name),
    );
    return 1 + Math.max(0, ...parents.map(depthOf));
  };
  return tables.sort((a, b) => depthOf(a) - depthOf(b));
}

/** How many of a table's rows one short statement can handle. A sealed value may be very long. */
export function rowsPerStep({ columns }: Table): number {
  return Object.values(columns).some(({ type }) => type === 'bytea') ? 20 : 1_000;
}

/**
 * Applies the missing migrations up to `version`, all or none, and returns the version that it found. Drizzle's own
 * runner takes no lock and accepts a newer database. The lock is the transaction's, so it holds through a pooler.
 */
export function migrate(db: Db, version?: number): Promise<number> {
  const migrations = readMigrationFiles({ migrationsFolder: FOLDER });
  return db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(${LOCK})`);
    await tx.execute(sql`create table if not exists migrations (version integer primary key, hash text not null)`);
    const { rows: applied } = await tx.execute<{ hash: string }>(sql`select hash from migrations order by version`);
    if (applied.some(({ hash }, index) => hash !== migrations[index]?.hash)) {
      throw new ReacherError('conflict', 'This database was written by a newer release of Reacher', {
        hint: 'Upgrade Reacher, or restore a backup made by this release.',
      });
    }
    for (const [index, migration] of [...migrations.entries()].slice(applied.length, version)) {
      for (const statement of migration.sql) await tx.execute(sql.raw(statement));
      await tx.execute(sql`insert into migrations values (${index + 1}, ${migration.hash})`);
    }
    return applied.length;
  });
}
