import { and, count, inArray, sql } from 'drizzle-orm';
import type { ShownOutcome } from '../../core/audit.js';
import type { Db } from '../engine/db.js';
import { audit } from '../schema/audit.js';
import { whoAndWhen } from './conditions.js';

export interface Bucket {
  start: Date;
  total: number;
  outcomes: Record<ShownOutcome, number>;
}

/** Calls by outcome from each of `starts`, which ascend, to the next. An outcome has its call's time: no join. */
export async function countByOutcome(db: Db, starts: readonly Date[], member: string | undefined): Promise<Bucket[]> {
  const edges = sql`string_to_array(${starts.map((start) => start.toISOString()).join(' ')}, ' ')::timestamptz[]`;
  const groups = await db
    .select({
      index: sql<number>`width_bucket(${audit.at}, ${edges}) - 1`,
      kind: audit.kind,
      outcome: audit.outcome,
      rows: count(),
    })
    .from(audit)
    .where(and(inArray(audit.kind, ['call', 'outcome']), whoAndWhen({ member, since: starts[0] })))
    .groupBy(sql`1`, audit.kind, audit.outcome);

  return starts.map((start, index) => {
    const outcomes = { ok: 0, failed: 0, refused: 0, invalid: 0, pending: 0, dry_run: 0, crashed: 0, unknown: 0 };
    for (const { kind, outcome, rows } of groups.filter((group) => group.index === index)) {
      outcomes[outcome ?? 'unknown'] += rows;
      if (kind === 'outcome') outcomes.unknown -= rows;
    }
    // Pruning may leave an outcome without its call.
    outcomes.unknown = Math.max(outcomes.unknown, 0);
    return { start, total: Object.values(outcomes).reduce((sum, rows) => sum + rows), outcomes };
  });
}
