import { setImmediate as nextTurn } from 'node:timers/promises';
import { sql } from 'drizzle-orm';
import type { Log } from '../../core/services.js';
import type { Db } from '../engine/db.js';
import { type Repeating, repeat } from '../engine/repeat.js';
import { type AuditFilter, byColumns, byOutcome, idsOf, NEWEST } from './conditions.js';

const BATCH_ROWS = 20_000;
const EVERY_MS = 5 * 60_000;

/** The last row that was looked through. It is listed too, whatever its outcome. */
const LISTED_UP_TO = sql`(select coalesce(max(id), 0) from audit_unfinished)`;
/** A call that is running counts too, since it may yet turn out unknown. */
const isUnknown = sql`audit.outcome is null and case coalesce((
  select ended.outcome from audit ended where ended.call_id = audit.call_id and ended.kind = 'outcome' limit 1
), 'unknown') when 'unknown' then true else false end`;

/** No index can hold the absence of a second row, so this reads the list, and the rows that have come since. */
export function findUnfinished(db: Db, filter: AuditFilter, limit: number): Promise<number[]> {
  return idsOf(
    db,
    sql`select id from (
        (select * from audit where id = any(array(select id from audit_unfinished)) offset 0)
        union all
        (select * from audit where id > ${LISTED_UP_TO} order by id limit (select ${Number.MAX_SAFE_INTEGER}::bigint))
      ) audit where ${byColumns(filter)} and audit.outcome is null and ${byOutcome(filter)} ${NEWEST} limit ${limit}`,
  );
}

/** Lists the calls without an outcome in one more batch of rows, and says whether there was one. */
export async function listUnfinished(db: Db, batchRows = BATCH_ROWS): Promise<boolean> {
  // Ids commit out of order, so the list stays well behind any insert that is under way.
  const listed = await idsOf(
    db,
    sql`with batch as (select id, at, call_id, outcome from audit where id > ${LISTED_UP_TO} order by id limit ${batchRows}),
        newest as (select max(id) as id from batch where at < now() - interval '10 minutes')
      insert into audit_unfinished
      select audit.id from batch audit, newest where audit.id = newest.id or (audit.id < newest.id and ${isUnknown})
      on conflict do nothing returning id`,
  );
  await db.execute(sql`delete from audit_unfinished listed where id < ${LISTED_UP_TO}
    and not exists (select from audit where audit.id = listed.id and ${isUnknown} offset 0)`);
  return listed.length > 0;
}

/** Keeps the list up, away from the path of a call. A search is right however far behind this is. */
export function startListingUnfinished(db: Db, log: Log): Repeating {
  async function catchUp(closing: AbortSignal): Promise<void> {
    while (!closing.aborted && (await listUnfinished(db))) await nextTurn();
  }
  return repeat(EVERY_MS, catchUp, (err) => log.warn({ err }, 'unfinished calls were not listed'));
}
