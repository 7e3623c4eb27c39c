import { and, type SQL, sql } from 'drizzle-orm';
import { DAY_MS } from '../core/wall-clock.js';
import {
  type AuditFilter,
  byColumns,
  byOutcome,
  byPhrases,
  idsOf,
  NEWEST,
  WORDS,
  wantedWords,
  wordList,
} from './audit-conditions.js';
import { dayWord } from './audit-words.js';
import type { Db } from './db.js';

/** How many rows may be read for each one on the page, before a search looks for a narrower way. */
const ROWS_PER_MATCH = 20;
/** How many days back each further look goes. */
const STRETCHES = [1, 4, 16, 64, 256, 1024];

/**
 * The index of words knows no order, so every row that it finds must be read and sorted. A word that is common now
 * is found among the newest rows, a rare one through the index, and any other in as few days as fill the page.
 */
export async function findByWords(db: Db, filter: AuditFilter, limit: number): Promise<number[]> {
  const budget = limit * ROWS_PER_MATCH;
  const hasWords = sql`${WORDS} @> ${wordList(wantedWords(filter))}`;
  const rest = and(byPhrases(filter), byOutcome(filter)) ?? sql`true`;
  const recent = await idsOf(
    db,
    sql`select id from (select * from audit where ${byColumns(filter)} ${NEWEST} limit ${budget}) audit
      where ${hasWords} and ${rest} ${NEWEST} limit ${limit}`,
  );
  if (recent.length === limit) return recent;

  const ids: number[] = [];
  const matches = (when?: SQL): SQL =>
    sql`with matches as materialized (
      select id, at from audit where ${and(sql`audit.words is not null`, hasWords, when, byColumns(filter))})`;

  async function isCrowded(when?: SQL): Promise<boolean> {
    return (await idsOf(db, sql`${matches(when)} select id from matches offset ${budget} limit 1`)).length > 0;
  }

  async function take(when?: SQL): Promise<void> {
    const found = sql`${matches(when)} select found.id from (select * from matches order by at desc, id desc offset 0) found,
      lateral (select from audit where audit.id = found.id and ${rest} offset 0) checked
      order by found.at desc, found.id desc limit ${limit - ids.length}`;
    ids.push(...(await idsOf(db, found)));
  }

  /** The `length` days before the day `end`. */
  async function takeDays(end: number, length: number): Promise<void> {
    if (ids.length === limit || (filter.since && filter.since.getTime() >= end * DAY_MS)) return;
    const when = sql`${WORDS} && ${wordList(Array.from({ length }, (_, back) => dayWord(end - 1 - back)))}`;
    if (length === 1 || !(await isCrowded(when))) return take(when);
    await takeDays(end, length / 2);
    await takeDays(end - length / 2, length / 2);
  }

  if (await isCrowded()) {
    let end = lastDayOf(filter) + 1;
    for (const length of STRETCHES) {
      await takeDays(end, length);
      end -= length;
    }
    if (ids.length < limit) await take(sql`audit.at < ${new Date(end * DAY_MS).toISOString()}`);
  } else await take();
  return ids;
}

function lastDayOf({ until, before }: AuditFilter): number {
  // A replica whose clock runs ahead may already be in the next day.
  const newest = Math.min(Date.now() + DAY_MS, until?.getTime() ?? Infinity, before?.at.getTime() ?? Infinity);
  return Math.floor(newest / DAY_MS);
}
