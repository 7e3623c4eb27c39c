import { and, desc, eq, inArray, ne, sql } from 'drizzle-orm';
import type { HostEnd } from '../../core/audit.js';
import type { Db } from '../engine/db.js';
import { audit } from '../schema/audit.js';
import type { StoredRow } from './chain.js';
import { type AuditFilter, byColumns, byOutcome, idsOf, NEWEST, wantedWords, whoAndWhen } from './conditions.js';
import { hostsOfOpenCalls } from './open-calls.js';
import { DECISION, decisionOn } from './outcome.js';
import { findUnfinished } from './unfinished.js';
import { findByWords } from './word-search.js';

const DECIDED = ['approved', 'denied', 'expired'] as const;

type ApprovalDecision = { id: number; outcome: (typeof DECIDED)[number] | null; by: string | null };

/** A row, and if it is a call that ran, the row of its outcome. */
export interface Found {
  row: StoredRow;
  result: StoredRow | undefined;
  /** Of a call whose outcome waits for its jobs. */
  hosts: HostEnd[] | undefined;
  /** Of a call that asked for approval. */
  decision: ApprovalDecision | undefined;
}

/**
 * Newest first. Each way of searching is written out, with `offset 0` where the planner must keep to it: left to
 * choose, it reads the whole table in order for a rare value that it took for a common one.
 */
export async function searchAudit(db: Db, filter: AuditFilter, limit: number): Promise<Found[]> {
  return load(db, await wayFor(filter)(db, filter, limit));
}

function wayFor(filter: AuditFilter): typeof findInOrder {
  if (wantedWords(filter).length > 0) return findByWords;
  if (filter.call || !filter.outcome || filter.outcome === 'ok') return findInOrder;
  return filter.outcome === 'unknown' || filter.outcome === 'running' ? findUnfinished : findByOutcome;
}

export async function auditRow(db: Db, id: number): Promise<Found | undefined> {
  return (await load(db, [id]))[0];
}

function findInOrder(db: Db, filter: AuditFilter, limit: number): Promise<number[]> {
  return idsOf(
    db,
    sql`select id from audit where ${and(byColumns(filter), byOutcome(filter))} ${NEWEST} limit ${limit}`,
  );
}

/** An outcome has the time of its call, so the times of one outcome lead to its calls, in order. */
function findByOutcome(db: Db, filter: AuditFilter, limit: number): Promise<number[]> {
  const stored = DECIDED.some((it) => it === filter.outcome) ? 'pending' : filter.outcome;
  const ended = and(sql`audit.outcome = ${stored}`, whoAndWhen(filter));
  const wanted = and(sql`audit.at = moments.at`, byColumns(filter), byOutcome(filter));
  // A limit that is never reached makes the planner prefer the plan that starts soonest.
  const ceiling = sql`limit (select ${Number.MAX_SAFE_INTEGER}::bigint)`;
  return idsOf(
    db,
    sql`select found.id
      from (select distinct on (at) at from audit where ${ended} order by at desc ${ceiling}) moments,
        lateral (select id from audit where ${wanted} offset 0) found
      order by moments.at desc, found.id desc limit ${limit}`,
  );
}

async function load(db: Db, ids: number[]): Promise<Found[]> {
  const rows = await db
    .select()
    .from(audit)
    .where(and(inArray(audit.id, ids), ne(audit.kind, 'outcome')))
    .orderBy(desc(audit.at), desc(audit.id));
  const ran = rows.flatMap(({ outcome, callId }) => (outcome === null && callId ? [callId] : []));
  // Open calls are read first: one that ends meanwhile has its outcome's row before it stops being open.
  const open = await hostsOfOpenCalls(db, ran);
  const results = await db
    .select()
    .from(audit)
    .where(and(inArray(audit.callId, ran), eq(audit.kind, 'outcome')));
  const byCall = new Map(results.map((result) => [result.callId, result]));
  const asked = rows.flatMap(({ id, outcome }) => (outcome === 'pending' ? [id] : []));
  const decisions = new Map((await decisionsOn(db, asked)).map((it) => [Number(it.id), it]));
  return rows.map((row) => {
    const result = row.outcome === null ? byCall.get(row.callId) : undefined;
    const hosts = row.outcome === null && !result ? open.get(row.callId ?? '')?.hosts : undefined;
    return { row, result, hosts, decision: decisions.get(row.id) };
  });
}

async function decisionsOn(db: Db, ids: number[]): Promise<ApprovalDecision[]> {
  if (ids.length === 0) return [];
  const by = decisionOn(sql`coalesce(decided.member, decided.client)`);
  return (
    await db.execute<ApprovalDecision>(
      sql`select id, ${DECISION} as outcome, ${by} as by from audit where id in ${ids}`,
    )
  ).rows;
}
