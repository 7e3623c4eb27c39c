import { boolean, index, pgTable, text, uuid } from 'drizzle-orm/pg-core';
import { APPROVAL_STATUSES } from '../../core/approval.js';
import { bytes, instant } from './columns.js';
import { memberColumn } from './team.js';

export const approvals = pgTable(
  'approvals',
  {
    id: uuid('id').primaryKey(),
    memberId: memberColumn().notNull(),
    /** A keyed hash of the tool, its arguments and the actions that they resolve to. */
    fingerprint: text('fingerprint').notNull(),
    callId: text('call_id').notNull(),
    client: text('client').notNull(),
    tool: text('tool').notNull(),
    target: text('target').notNull(),
    reason: text('reason').notNull(),
    adminApproval: boolean('admin_approval').notNull(),
    sealedSummary: bytes('sealed_summary').notNull(),
    sealedRequest: bytes('sealed_request').notNull(),
    status: text('status', { enum: APPROVAL_STATUSES }).notNull().default('pending'),
    decidedBy: text('decided_by'),
    /** It was approved by adding a rule, so it is no ticket for one more run after that rule has gone. */
    asRule: boolean('as_rule').notNull().default(false),
    createdAt: instant('created_at').notNull().defaultNow(),
    expiresAt: instant('expires_at').notNull(),
  },
  (t) => [index('approvals_by_call').on(t.memberId, t.fingerprint)],
);
