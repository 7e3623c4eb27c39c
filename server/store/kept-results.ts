import { and, eq, gt, sql } from 'drizzle-orm';
import type { Db } from './engine/db.js';
import { keptResults } from './schema/kept-results.js';

const MAX_RESULTS = 100;
const MAX_BYTES = 64 * 1024 * 1024;

/** Keeps a result for an hour, and drops the member's oldest ones beyond their share. */
export async function keepResult(db: Db, memberId: string, id: string, sealed: Uint8Array): Promise<void> {
  await db.insert(keptResults).values({ id, memberId, sealed, expiresAt: sql`now() + interval '1 hour'` });
  await db.execute(sql`
    delete from kept_results where id in (
      select id from (
        select id, count(*) over newer as results, sum(octet_length(sealed)) over newer as bytes
        from kept_results where member_id = ${memberId}
        window newer as (order by expires_at desc, id)
      ) ranked where results > ${MAX_RESULTS} or bytes > ${MAX_BYTES}
    )`);
}

export async function findKeptResult(db: Db, memberId: string, id: string): Promise<Uint8Array | undefined> {
  const [row] = await db
    .select({ sealed: keptResults.sealed })
    .from(keptResults)
    .where(and(eq(keptResults.id, id), eq(keptResults.memberId, memberId), gt(keptResults.expiresAt, sql`now()`)));
  return row?.sealed;
}
