import { sql } from 'drizzle-orm';
import { bigint, bigserial, index, integer, jsonb, pgTable, primaryKey, text, uniqueIndex } from 'drizzle-orm/pg-core';
import { AUDIT_KINDS, type HostEnd, OUTCOMES } from '../../core/audit.js';
import { EFFECTS } from '../../core/rule.js';
import { bytes, instant } from './columns.js';

/** Insert-only. Each row's hash covers its fields and the hash before it in its chain. */
export const audit = pgTable(
  'audit',
  {
    id: bigserial('id', { mode: 'number' }).primaryKey(),
    chain: text('chain').notNull(),
    seq: bigint('seq', { mode: 'number' }).notNull(),
    at: instant('at').notNull(),
    kind: text('kind', { enum: AUDIT_KINDS }).notNull(),
    action: text('action').notNull(),
    callId: text('call_id'),
    member: text('member'),
    client: text('client'),
    target: text('target'),
    tags: text('tags'),
    verdict: text('verdict', { enum: EFFECTS }),
    rule: text('rule'),
    outcome: text('outcome', { enum: OUTCOMES }),
    durationMs: integer('duration_ms'),
    /** JSON, as text: jsonb would reorder what was hashed, and refuses NUL. */
    detail: text('detail'),
    /** What a search finds the row by, separated by spaces: see audit/words.ts. */
    words: text('words'),
    hash: text('hash').notNull(),
  },
  // A search reads one of these in its own order, newest first. Those that are partial leave out the commonest
  // value, which audit_by_time finds at once, so an allowed call that went well is never written to them.
  (t) => [
    uniqueIndex('audit_by_chain').on(t.chain, t.seq),
    index('audit_by_call').on(t.callId),
    index('audit_by_time').on(t.at, t.id),
    index('audit_by_member').on(t.member, t.at, t.id),
    index('audit_by_action').on(t.action, t.at, t.id).where(sql`${t.kind} <> 'outcome'`),
    index('audit_by_kind').on(t.kind, t.at, t.id).where(sql`${t.kind} not in ('call', 'outcome')`),
    index('audit_by_verdict').on(t.verdict, t.at, t.id).where(sql`${t.verdict} <> 'allow'`),
    index('audit_by_outcome').on(t.outcome, t.at).where(sql`${t.outcome} <> 'ok'`),
    // Every search reads the whole list of pending entries, so that is kept short (in kB).
    index('audit_by_word')
      .using('gin', sql`string_to_array(${t.words}, ' ')`)
      .with({ gin_pending_list_limit: 256 })
      .where(sql`${t.words} is not null`),
  ],
);

/** Calls whose outcome waits for their jobs: see audit/open-calls.ts. */
export const openCalls = pgTable('open_calls', {
  callId: text('call_id').primaryKey(),
  hosts: jsonb('hosts').$type<HostEnd[]>().notNull(),
  /** Until then the call itself, or the replica that is writing its outcome, has it. */
  busyUntil: instant('busy_until').notNull(),
});

/** What a call's command was given, and what it printed on each host: see audit/transcripts.ts. */
export const transcripts = pgTable(
  'transcripts',
  {
    callId: text('call_id').notNull(),
    part: text('part').notNull(),
    sealed: bytes('sealed').notNull(),
    begunAt: instant('begun_at').notNull().defaultNow(),
    expiresAt: instant('expires_at').notNull(),
  },
  (t) => [primaryKey({ columns: [t.callId, t.part] }), index('transcripts_by_expiry').on(t.expiresAt)],
);

/** Rows of calls that had no outcome when last looked at. Only an aid to searching: see audit/unfinished.ts. */
export const auditUnfinished = pgTable('audit_unfinished', { id: bigint('id', { mode: 'number' }).primaryKey() });
