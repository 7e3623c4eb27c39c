import { index, pgTable, text } from 'drizzle-orm/pg-core';
import { bytes, instant } from './columns.js';
import { memberColumn } from './team.js';

/** Results that were over the budget, for reading on by cursor. */
export const keptResults = pgTable(
  'kept_results',
  {
    id: text('id').primaryKey(),
    memberId: memberColumn().notNull(),
    sealed: bytes('sealed').notNull(),
    expiresAt: instant('expires_at').notNull(),
  },
  (t) => [index('kept_results_by_member').on(t.memberId)],
);
