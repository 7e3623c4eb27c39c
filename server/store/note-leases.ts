import { and, eq, lte, type SQL, sql } from 'drizzle-orm';
import type { Leases } from '../core/ports/github.js';
import type { Db } from './db.js';
import { noteLeases } from './schema/note-leases.js';

/** Times are the store's, so the replicas' clocks need not agree. */
export function createNoteLeases(db: Db): Leases {
  const after = (ms: number): SQL => sql`now() + ${ms}::integer * interval '1 millisecond'`;
  return {
    async take(key, holder, ms) {
      const lease = { key, holder, expiresAt: after(ms) };
      const taken = await db
        .insert(noteLeases)
        .values(lease)
        .onConflictDoUpdate({ target: noteLeases.key, set: lease, setWhere: lte(noteLeases.expiresAt, sql`now()`) })
        .returning({ key: noteLeases.key });
      return taken.length > 0;
    },
    async release(key, holder, afterMs) {
      const held = and(eq(noteLeases.key, key), eq(noteLeases.holder, holder));
      if (afterMs === 0) await db.delete(noteLeases).where(held);
      else
        await db
          .update(noteLeases)
          .set({ expiresAt: after(afterMs) })
          .where(held);
    },
  };
}
