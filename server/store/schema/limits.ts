import { bigint, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { instant } from './columns.js';

/** How much of a limit has been taken in its present window, by all replicas together. */
export const limits = pgTable(
  'limits',
  {
    name: text('name').notNull(),
    key: text('key').notNull(),
    taken: bigint('taken', { mode: 'number' }).notNull(),
    expiresAt: instant('expires_at').notNull(),
  },
  (t) => [primaryKey({ columns: [t.name, t.key] })],
);
