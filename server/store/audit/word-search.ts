import { and, gte, type SQL, sql } from 'drizzle-orm';
import { DAY_MS } from '../../core/wall-clock.js';
import type { Db } from '../engine/db.js';
import { audit } from '../schema/audit.js';
import { type AuditFilter, byColumns, byOutcome, byPhrases, idsOf, NEWEST, wantedWords } from './conditions.js';
import { DAY_MARK } from './words.js';

/** How many rows may be read for each one on the page, before a search looks for a narrower way. */
const ROWS_PER_MATCH = 20;

/**
 * The index of words knows no order, so every row that it finds must be read and sorted. A word that is common now
 * is found among the newest rows, a rare one through the index, and any other a day at a time until the page is full.
 */
export async function findByWords(db: Db, filter: AuditFilter, limit: number): Promise<number[]> {
  const budget = limit * ROWS_PER_MATCH;
  const words = wantedWords(filter);
  const rest = and(byPhrases(filter), byOutcome(filter)) ?? sql`true`;

  // Cheaper than splitting each row's words. No word holds a wildcard.
  const hasWords = and(...words.map((word) => sql`audit.words || ' ' like ${`% ${word} %`}`));
  const recent = await idsOf(
    db,
    sql`select id from (select * from audit where ${byColumns(filter)} ${NEWEST} limit ${budget}) audit
      where ${hasWords} and ${rest} ${NEWEST} limit ${limit}`,
  );
  if (recent.length === limit) return recent;

  const matches = (spaced: SQL): SQL =>
    sql`with matches as materialized (select id, at from audit where audit.words is not null
      and string_to_array(audit.words, ' ') @> string_to_array(${spaced}, ' ') and ${byColumns(filter)})`;
  const pageOf = (spaced: SQL): SQL =>
    sql`${matches(spaced)} select found.id from (select * from matches order by at desc, id desc offset 0) found,
      lateral (select from audit where audit.id = found.id and ${rest} offset 0) checked
      order by found.at desc, found.id desc limit ${limit}`;

  const anyDay = sql`${words.join(' ')}`;
  const beyondBudget = await idsOf(db, sql`${matches(anyDay)} select id from matches offset ${budget} limit 1`);
  if (beyondBudget.length === 0) return idsOf(db, pageOf(anyDay));

  const oneDay = sql`${[...words, DAY_MARK].join(' ')}::text || day`;
  return idsOf(
    db,
    sql`select page.id from ${daysOf(filter)} with ordinality days(day, place), lateral (${pageOf(oneDay)}) page
      order by place limit ${limit}`,
  );
}

/** The days on which the filter may find rows, newest first. */
function daysOf({ since, until, before }: AuditFilter): SQL {
  // A replica whose clock runs ahead may already be in the next day.
  const newest = Math.min(Date.now() + DAY_MS, until?.getTime() ?? Infinity, before?.at.getTime() ?? Infinity);
  const oldest = sql`(select min(at) from audit where ${since ? gte(audit.at, since) : sql`true`})`;
  const firstDay = sql`floor(extract(epoch from ${oldest}) * 1000 / ${DAY_MS})::int`;
  return sql`generate_series(${Math.floor(newest / DAY_MS)}::int, ${firstDay}, -1)`;
}
