import { and, desc, eq, lt, notInArray } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { Db } from './db.js';
import { audit } from './schema/audit.js';

type Row = typeof audit.$inferSelect;

export interface AuditFilter {
  member?: string;
  /** Only rows before this id: the next page. */
  before?: number;
  limit: number;
}

/** Newest first, each call with the row of its outcome. */
export function searchAudit(db: Db, filter: AuditFilter): Promise<{ row: Row; result: Row | null }[]> {
  const result = alias(audit, 'result');
  return db
    .select({ row: audit, result })
    .from(audit)
    .leftJoin(result, and(eq(audit.kind, 'call'), eq(result.callId, audit.callId), eq(result.kind, 'outcome')))
    .where(
      and(
        notInArray(audit.kind, ['outcome', 'chain']),
        filter.member ? eq(audit.member, filter.member) : undefined,
        filter.before ? lt(audit.id, filter.before) : undefined,
      ),
    )
    .orderBy(desc(audit.id))
    .limit(filter.limit);
}
