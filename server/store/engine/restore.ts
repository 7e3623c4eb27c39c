import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { sql } from 'drizzle-orm';
import type { z } from 'zod';
import { messageOf, ReacherError } from '../../core/errors.js';
import { FORMAT_VERSION, headerSchema } from './backup.js';
import type { Db } from './db.js';
import { latestVersion, migrate, type Table, tablesAt } from './migrate.js';

const BATCH_CHARS = 1024 * 1024;

/**
 * Fills an empty database from a backup, all or nothing, and returns the number of rows. The rows go into the schema
 * that they came from, and then through the later migrations. `check` sees the result before it is committed.
 */
export function restoreBackup(db: Db, path: string, check: (tx: Db) => Promise<void>): Promise<number> {
  return db.transaction(async (tx) => {
    const lines = linesOf(path);
    const schema = schemaOf((await lines.next()).value ?? '');
    if ((await migrate(tx, schema)) > 0) {
      throw new ReacherError('conflict', 'This database is already in use, and a restore never overwrites one', {
        hint: 'Point DATABASE_URL at a new, empty database, or REACHER_DATA_DIR at a new directory.',
      });
    }
    const tables = tablesAt(schema);
    // Migrations seed a row or two, which the backup has too.
    await tx.execute(sql`delete from switches`);
    await tx.execute(sql`delete from revision`);
    const count = await load(tx, tables, lines);
    for (const table of tables) await continueSequences(tx, table);
    await migrate(tx);
    await check(tx);
    return count;
  });
}

async function* linesOf(path: string): AsyncGenerator<string, undefined> {
  try {
    // An error in either stream destroys the last, which ends the loop with it.
    yield* createInterface({ input: pipeline(createReadStream(path), createGunzip(), () => {}) });
  } catch (cause) {
    throw damaged(messageOf(cause));
  }
}

function headerOf(line: string): z.infer<typeof headerSchema> {
  try {
    return headerSchema.parse(JSON.parse(line));
  } catch {
    throw damaged('it has no header');
  }
}

function schemaOf(firstLine: string): number {
  const header = headerOf(firstLine);
  if (header.version > FORMAT_VERSION || header.schema > latestVersion()) {
    throw new ReacherError('conflict', 'This backup was made by a newer release of Reacher', {
      hint: 'Upgrade Reacher first.',
    });
  }
  return header.schema;
}

async function load(tx: Db, tables: Table[], lines: AsyncIterable<string>): Promise<number> {
  let batch = { table: '', rows: '' };
  let count = 0;
  let promised: number | undefined;
  for await (const line of lines) {
    const [, table = '', row = ''] = /^\["(\w+)",(.*)\]$/s.exec(line) ?? [];
    if (table !== batch.table || batch.rows.length > BATCH_CHARS) {
      if (batch.rows) await insert(tx, tables, batch);
      batch = { table, rows: '' };
    }
    if (table === 'end') promised = Number(row);
    else {
      batch.rows += `,${row}`;
      count++;
    }
  }
  if (promised !== count) throw damaged('it is cut short');
  return count;
}

async function insert(tx: Db, tables: Table[], batch: { table: string; rows: string }): Promise<void> {
  const table = tables.find(({ name }) => name === batch.table);
  if (!table) throw damaged(`it names an unknown table "${batch.table}"`);
  const stored = Object.values(table.columns).filter(({ generated }) => !generated);
  const columns = sql.join(
    stored.map(({ name }) => sql.identifier(name)),
    sql`, `,
  );
  const name = sql.identifier(table.name);
  const rows = `[${batch.rows.slice(1)}]`;
  await tx.execute(
    sql`insert into ${name} (${columns}) select ${columns} from jsonb_populate_recordset(null::${name}, ${rows}::text::jsonb)`,
  );
}

async function continueSequences(tx: Db, { name: table, columns }: Table): Promise<void> {
  for (const { name } of Object.values(columns).filter(({ type }) => type.endsWith('serial'))) {
    await tx.execute(
      sql`select setval(pg_get_serial_sequence(${table}, ${name}), max(${sql.identifier(name)})) from ${sql.identifier(table)}`,
    );
  }
}

function damaged(why: string): ReacherError {
  return new ReacherError('invalid_input', `This is not a whole Reacher backup: ${why}`, {
    hint: 'Nothing was restored.',
  });
}
