import { setImmediate } from 'node:timers/promises';
import { sql } from 'drizzle-orm';
import type { Log } from '../../core/services.js';
import type { Store } from './db.js';
import { latestVersion, rowsPerStep, tablesAt } from './migrate.js';
import { type Repeating, repeat } from './repeat.js';

const EVERY_MS = 60_000;
const SWEEPS_BETWEEN_VACUUMS = 15;

/** Deletes expired rows from every table that has an `expires_at`, at start and then each minute. */
export function startSweeper({ db, engine }: Store, log: Log): Repeating {
  const all = tablesAt(latestVersion());
  // Rows go before those that they refer to, so that no cascade is large.
  const tables = all.filter(({ columns }) => 'expires_at' in columns).reverse();
  let sweeps = 0;

  async function sweepTable(name: string, batch: number): Promise<void> {
    const table = sql.identifier(name);
    // Small batches hold no lock for long, and replicas that sweep together pass each other by.
    const { rows } = await db.execute(sql`delete from ${table} where ctid = any(array(
      select ctid from ${table} where expires_at < now() limit ${batch} for update skip locked)) returning 1`);
    await setImmediate();
    if (rows.length === batch) await sweepTable(name, batch);
  }

  async function sweep(): Promise<void> {
    for (const table of tables) await sweepTable(table.name, rowsPerStep(table));
    if (engine !== 'embedded' || ++sweeps % SWEEPS_BETWEEN_VACUUMS !== 0) return;
    // PGlite has no autovacuum, and without a checkpoint its log only grows. One table at a time keeps each pause short.
    for (const { name } of all)
      await Promise.all([db.execute(sql`vacuum analyze ${sql.identifier(name)}`), setImmediate()]);
    await db.execute(sql`checkpoint`);
  }

  return repeat(EVERY_MS, sweep, (err) => log.warn({ err }, 'expired rows could not be swept'));
}
