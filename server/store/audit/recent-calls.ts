import { setImmediate as nextTurn } from 'node:timers/promises';
import { and, desc, eq, gte, sql } from 'drizzle-orm';
import type { Db } from '../engine/db.js';
import { audit } from '../schema/audit.js';

const PAGE_ROWS = 500;

export type CallRow = typeof audit.$inferSelect;

/** The calls since a time, newest first, a page at a time and in no transaction, so that calls go on meanwhile. */
export async function* callsSince(db: Db, since: Date): AsyncGenerator<CallRow> {
  for (let last: CallRow | undefined; ; ) {
    const earlier = last && sql`(${audit.at}, ${audit.id}) < (${last.at.toISOString()}::timestamptz, ${last.id})`;
    const rows = await db
      .select()
      .from(audit)
      .where(and(eq(audit.kind, 'call'), gte(audit.at, since), earlier))
      .orderBy(desc(audit.at), desc(audit.id))
      .limit(PAGE_ROWS);
    yield* rows;
    if (rows.length < PAGE_ROWS) return;
    last = rows.at(-1);
    // The embedded store answers without ever leaving the event loop.
    await nextTurn();
  }
}
