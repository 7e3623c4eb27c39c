import { and, desc, eq, inArray, ne, type SQL, sql } from 'drizzle-orm';
import { DAY_MS } from '../core/wall-clock.js';
import {
  type AuditFilter,
  byColumns,
  byOutcome,
  byPhrases,
  WORDS,
  wantedWords,
  whoAndWhen,
  wordList,
} from './audit-conditions.js';
import { dayWord } from './audit-words.js';
import type { Db } from './db.js';
import { audit } from './schema/audit.js';

type Row = typeof audit.$inferSelect;

/** A row, and if it is a call that ran, the row of its outcome. */
export interface Found {
  row: Row;
  result: Row | undefined;
}

/** A word that is in one of this many recent rows is found sooner by reading them than through its index. */
const RECENT_PER_MATCH = 20;
/** How many days back each further look for a word goes. */
const STRETCHES = [1, 4, 16, 64, 256];

const NEWEST = sql`order by audit.at desc, audit.id desc`;

/**
 * Newest first. Each way of searching is written out, with `offset 0` where the planner must keep to it: left to
 * choose, it reads the whole table in order for a rare value that it took for a common one.
 */
export async function searchAudit(db: Db, filter: AuditFilter, limit: number): Promise<Found[]> {
  const { outcome, call } = filter;
  const indexedOutcome = outcome && outcome !== 'ok' && outcome !== 'unknown' && !call;
  const find = wantedWords(filter).length > 0 ? findByWords : indexedOutcome ? findByOutcome : findInOrder;
  return load(db, await find(db, filter, limit));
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
  const ended = and(sql`audit.outcome = ${filter.outcome}`, whoAndWhen(filter));
  const wanted = and(sql`audit.at = moments.at`, byColumns(filter), byOutcome(filter));
  return idsOf(
    db,
    sql`select found.id
      from (select distinct on (at) at from audit where ${ended} order by at desc limit 1000000000) moments,
        lateral (select id from audit where ${wanted} offset 0) found
      order by moments.at desc, found.id desc limit ${limit}`,
  );
}

async function findByWords(db: Db, filter: AuditFilter, limit: number): Promise<number[]> {
  const hasWords = sql`${WORDS} @> ${wordList(wantedWords(filter))}`;
  const rest = and(byPhrases(filter), byOutcome(filter)) ?? sql`true`;
  const recent = await idsOf(
    db,
    sql`select id from (select * from audit where ${byColumns(filter)} ${NEWEST} limit ${limit * RECENT_PER_MATCH}) audit
      where ${hasWords} and ${rest} ${NEWEST} limit ${limit}`,
  );
  if (recent.length === limit) return recent;

  const ids: number[] = [];
  for (const stretch of stretchesOf(filter)) {
    const matches = and(sql`audit.words is not null`, hasWords, stretch, byColumns(filter));
    const found = await idsOf(
      db,
      sql`select id from (select * from (select * from audit where ${matches} offset 0) audit ${NEWEST} offset 0) audit
        where ${rest} ${NEWEST} limit ${limit - ids.length}`,
    );
    if (ids.push(...found) === limit) break;
  }
  return ids;
}

/** Conditions that divide all time, newest first, into ever longer runs of days. */
function* stretchesOf({ since, until, before }: AuditFilter): Generator<SQL | undefined> {
  const startOf = (day: number): string => new Date(day * DAY_MS).toISOString();
  // A replica whose clock runs ahead may already be in the next day.
  const newest = Math.min(Date.now() + DAY_MS, until?.getTime() ?? Infinity, before?.at.getTime() ?? Infinity);
  let end = Math.floor(newest / DAY_MS) + 1;
  for (const length of STRETCHES) {
    const days = Array.from({ length }, (_, index) => dayWord(end - 1 - index));
    yield sql`${WORDS} && ${wordList(days)}`;
    end -= length;
    if (since && since.getTime() >= end * DAY_MS) return;
  }
  yield sql`audit.at < ${startOf(end)}`;
}

async function idsOf(db: Db, statement: SQL): Promise<number[]> {
  return (await db.execute<{ id: string | number }>(statement)).rows.map(({ id }) => Number(id));
}

async function load(db: Db, ids: number[]): Promise<Found[]> {
  const rows = await db
    .select()
    .from(audit)
    .where(and(inArray(audit.id, ids), ne(audit.kind, 'outcome')))
    .orderBy(desc(audit.at), desc(audit.id));
  const ran = rows.flatMap(({ outcome, callId }) => (outcome === null && callId ? [callId] : []));
  const results = await db
    .select()
    .from(audit)
    .where(and(inArray(audit.callId, ran), eq(audit.kind, 'outcome')));
  const byCall = new Map(results.map((result) => [result.callId, result]));
  return rows.map((row) => ({ row, result: row.outcome === null ? byCall.get(row.callId) : undefined }));
}
