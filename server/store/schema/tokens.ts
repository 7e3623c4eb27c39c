import { index, pgTable, text, uuid } from 'drizzle-orm/pg-core';
import { instant } from './columns.js';
import { memberColumn } from './team.js';

/** Each kind opens one thing only: /mcp, the admin API, the console, or the page that sets a password. */
const TOKEN_KINDS = ['mcp', 'admin', 'session', 'link'] as const;

export const tokens = pgTable(
  'tokens',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    memberId: memberColumn().notNull(),
    kind: text('kind', { enum: TOKEN_KINDS }).notNull(),
    hash: text('hash').notNull().unique(),
    name: text('name').notNull(),
    createdBy: text('created_by').notNull(),
    createdAt: instant('created_at').notNull().defaultNow(),
    expiresAt: instant('expires_at').notNull(),
    lastUsedAt: instant('last_used_at'),
  },
  (t) => [index('tokens_by_member').on(t.memberId)],
);
