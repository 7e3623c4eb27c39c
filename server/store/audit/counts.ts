import { sql } from 'drizzle-orm';
import type { ShownOutcome } from '../../core/audit.js';
import type { Db } from '../engine/db.js';
import { whoAndWhen } from './conditions.js';
import { shownOutcome } from './outcome.js';

export interface Bucket {
  start: Date;
  total: number;
  outcomes: Record<ShownOutcome, number>;
}

/** Earlier releases recorded a job's end as a call of its own. */
const isCall = sql`audit.action <> 'job.end'`;

type Group = {
  index: number;
  kind: string;
  outcome: ShownOutcome | null;
  shown: ShownOutcome | null;
  rows: string | number;
};

/**
 * Calls by outcome from each of `starts`, which ascend, to the next. An outcome has its call's time, so only the few
 * rows that asked for approval or are open need a look at anything else.
 */
export async function countByOutcome(db: Db, starts: readonly Date[], member: string | undefined): Promise<Bucket[]> {
  const edges = sql`string_to_array(${starts.map((start) => start.toISOString()).join(' ')}, ' ')::timestamptz[]`;
  const { rows: groups } = await db.execute<Group>(sql`
    select width_bucket(audit.at, ${edges}) - 1 as index, kind, outcome, count(*) as rows,
      case when outcome = 'pending' or (outcome is null and call_id in (select call_id from open_calls))
        then ${shownOutcome()} end as shown
    from audit where kind in ('call', 'outcome') and ${isCall} and ${whoAndWhen({ member, since: starts[0] }) ?? sql`true`}
    group by 1, 2, 3, 5`);

  return starts.map((start, index) => {
    const outcomes = {
      ok: 0,
      failed: 0,
      refused: 0,
      invalid: 0,
      pending: 0,
      dry_run: 0,
      crashed: 0,
      unknown: 0,
      running: 0,
      approved: 0,
      denied: 0,
      expired: 0,
    };
    for (const { kind, outcome, shown, rows } of groups.filter((group) => group.index === index)) {
      // A call's first row counts as unknown, until its second takes that back.
      const counted = outcome === null && shown !== 'running' ? 'unknown' : (shown ?? outcome ?? 'unknown');
      outcomes[counted] += Number(rows);
      if (kind === 'outcome') outcomes.unknown -= Number(rows);
    }
    // Pruning may leave an outcome without its call.
    outcomes.unknown = Math.max(outcomes.unknown, 0);
    return { start, total: Object.values(outcomes).reduce((sum, rows) => sum + rows), outcomes };
  });
}
