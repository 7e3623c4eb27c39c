import { and, eq, gte, lt, type SQL, sql } from 'drizzle-orm';
import type { AuditEntry, ShownOutcome } from '../../core/audit.js';
import type { Effect } from '../../core/rule.js';
import type { Db } from '../engine/db.js';
import { audit } from '../schema/audit.js';
import { shownOutcome } from './outcome.js';
import { placeWord, wordsOf } from './words.js';

export interface AuditFilter {
  member?: string;
  action?: string;
  target?: string;
  /** One of the row's hosts, by its whole name, in lower case. */
  host?: string;
  text?: string;
  call?: string;
  verdict?: Effect;
  outcome?: ShownOutcome;
  kind?: Exclude<AuditEntry['kind'], 'outcome'>;
  since?: Date;
  /** Exclusive. */
  until?: Date;
  /** Only rows that come after this one in the list: the next page. */
  before?: { at: Date; id: number };
}

/** What a call's two rows have in common. */
export function whoAndWhen({ member, since, until, before }: AuditFilter): SQL | undefined {
  return and(
    member ? eq(audit.member, member) : undefined,
    since && gte(audit.at, since),
    until && lt(audit.at, until),
    before && sql`audit.at <= ${before.at.toISOString()}`,
  );
}

/** Everything but the words and the outcome. Constants are spelt as the partial indexes spell them. */
export function byColumns(filter: AuditFilter): SQL | undefined {
  const { kind, action, host, call, verdict, before } = filter;
  return and(
    sql`audit.kind <> 'outcome'`,
    kind ? eq(audit.kind, kind) : sql`audit.kind <> 'chain'`,
    action ? eq(audit.action, action) : undefined,
    host ? sql`position(${`, ${host}, `} in ', ' || lower(audit.target) || ', ') > 0` : undefined,
    call ? eq(audit.callId, call) : undefined,
    verdict && eq(audit.verdict, verdict),
    whoAndWhen(filter),
    before && sql`(audit.at, audit.id) < (${before.at.toISOString()}, ${before.id})`,
  );
}

export function byOutcome({ outcome, host }: AuditFilter): SQL | undefined {
  // The planner takes `=` on an expression to be rarely true, and would prepare for a long scan.
  return outcome && sql`case ${shownOutcome(host)} when ${outcome} then true else false end`;
}

export function wantedWords({ target = '', host = '', text = '' }: AuditFilter): string[] {
  return [...wordsOf(`${target} ${host}`).map(placeWord), ...wordsOf(text)];
}

/** The words of a term such as `web-1` must also stand together, or it would find `web-2, db-1`. */
export function byPhrases({ target = '', text = '' }: AuditFilter): SQL | undefined {
  const within = (columns: SQL, terms: string): SQL[] =>
    terms
      .split(/\s+/)
      .map(wordsOf)
      // Outside ASCII, how Postgres folds letter case depends on the database's locale.
      .filter((words) => words.length > 1 && words.every((word) => /^[a-z0-9]{1,39}$/.test(word)))
      .map((words) => words.join('[^a-z0-9]+') + (/\d$/.test(words.join('')) ? '(?![0-9])' : ''))
      .map((pattern) => sql`concat_ws(' ', ${columns}) ~* ${pattern}`);
  return and(
    ...within(sql`audit.target, audit.tags`, target),
    ...within(sql`audit.action, audit.member, audit.client, audit.target, audit.tags, audit.rule, audit.detail`, text),
  );
}

export const NEWEST = sql`order by audit.at desc, audit.id desc`;

export async function idsOf(db: Db, statement: SQL): Promise<number[]> {
  return (await db.execute<{ id: string | number }>(statement)).rows.map(({ id }) => Number(id));
}
