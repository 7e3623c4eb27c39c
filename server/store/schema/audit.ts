import { bigint, bigserial, index, integer, pgTable, text, uniqueIndex } from 'drizzle-orm/pg-core';
import { AUDIT_KINDS, OUTCOMES } from '../../core/audit.js';
import { EFFECTS } from '../../core/rule.js';
import { instant } from '../columns.js';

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
    verdict: text('verdict', { enum: EFFECTS }),
    rule: text('rule'),
    outcome: text('outcome', { enum: OUTCOMES }),
    durationMs: integer('duration_ms'),
    /** JSON, as text: jsonb would reorder what was hashed, and refuses NUL. */
    detail: text('detail'),
    hash: text('hash').notNull(),
  },
  (t) => [uniqueIndex('audit_by_chain').on(t.chain, t.seq), index('audit_by_call').on(t.callId)],
);
