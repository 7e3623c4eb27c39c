import { sql } from 'drizzle-orm';
import type { PgColumn } from 'drizzle-orm/pg-core';
import type { Leases } from '../core/ports/github.js';
import { secondsFromNow } from './engine/clock.js';
import type { Db } from './engine/db.js';
import { noteLeases } from './schema/note-leases.js';

/** Leases in the table of `keyColumn`, beside `holder` and `expires_at`. Times are the store's, so clocks need not agree. */
export function createLeases(db: Db, keyColumn: PgColumn): Leases {
  const [table, name] = [keyColumn.table, sql.identifier(keyColumn.name)];
  return {
    async take(key, holder, ms) {
      const { rows } = await db.execute(sql`insert into ${table} as lease (${name}, holder, expires_at)
        values (${key}, ${holder}, ${secondsFromNow(ms / 1000)})
        on conflict (${name}) do update set holder = excluded.holder, expires_at = excluded.expires_at
        where lease.expires_at <= now() returning 1`);
      return rows.length > 0;
    },
    async release(key, holder, afterMs) {
      const held = sql`${name} = ${key} and holder = ${holder}`;
      if (afterMs === 0) await db.execute(sql`delete from ${table} where ${held}`);
      else await db.execute(sql`update ${table} set expires_at = ${secondsFromNow(afterMs / 1000)} where ${held}`);
    },
  };
}

export function createNoteLeases(db: Db): Leases {
  return createLeases(db, noteLeases.key);
}
