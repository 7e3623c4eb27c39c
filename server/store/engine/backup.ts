import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { sql } from 'drizzle-orm';
import { z } from 'zod';
import { type Db, SNAPSHOT } from './db.js';
import { latestVersion, rowsPerStep, tablesAt } from './migrate.js';

// A backup is gzipped JSON Lines: this header, one `["table", {row}]` for each row, and `["end", number of rows]`.
export const headerSchema = z.object({
  format: z.literal('reacher-backup'),
  version: z.number(),
  /** How many migrations the rows have been through. */
  schema: z.int().positive(),
  createdAt: z.string(),
});
export const FORMAT_VERSION = 1;

/** Files, large results and the answers to forms, which are soon gone anyway. */
const LEFT_OUT = new Set(['kept_results', 'kept_chunks', 'sent_forms']);

/** Writes one consistent snapshot. Secrets stay sealed, so the file opens nothing without the master key. */
export function writeBackup(db: Db, write: (bytes: AsyncIterable<Buffer>) => Promise<void>): Promise<void> {
  return db.transaction((tx) => pipeline(linesOf(tx), createGzip(), write), SNAPSHOT);
}

async function* linesOf(tx: Db): AsyncGenerator<string> {
  const schema = latestVersion();
  const header: z.infer<typeof headerSchema> = {
    format: 'reacher-backup',
    version: FORMAT_VERSION,
    schema,
    createdAt: new Date().toISOString(),
  };
  yield `${JSON.stringify(header)}\n`;

  let total = 0;
  for (const table of tablesAt(schema).filter(({ name }) => !LEFT_OUT.has(name))) {
    const [{ name }, batch] = [table, rowsPerStep(table)];
    await tx.execute(
      sql`declare backup no scroll cursor for select to_jsonb(t.*)::text as json from ${sql.identifier(name)} t`,
    );
    for (let more = true; more; ) {
      const { rows } = await tx.execute<{ json: string }>(sql.raw(`fetch ${batch} from backup`));
      yield rows.map(({ json }) => `["${name}",${oneLine(json)}]\n`).join('');
      total += rows.length;
      more = rows.length === batch;
    }
    await tx.execute(sql`close backup`);
  }
  yield `["end",${total}]\n`;
}

/** JSON may hold these two as they are, but Node's reader of lines breaks at them. */
function oneLine(json: string): string {
  return json.replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
}
