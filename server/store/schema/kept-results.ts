import { index, integer, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { bytes, instant } from './columns.js';
import { memberColumn } from './team.js';

/** Files, and results that were over the budget. Their bulk is in `kept_chunks`. */
export const keptResults = pgTable(
  'kept_results',
  {
    id: text('id').primaryKey(),
    memberId: memberColumn().notNull(),
    /** What describes the chunks. It is empty until the last of them is stored. */
    sealed: bytes('sealed').notNull(),
    chunkBytes: integer('chunk_bytes').notNull().default(0),
    expiresAt: instant('expires_at').notNull(),
  },
  (t) => [index('kept_results_by_member').on(t.memberId)],
);

export const keptChunks = pgTable(
  'kept_chunks',
  {
    keptId: text('kept_id')
      .notNull()
      .references(() => keptResults.id, { onDelete: 'cascade' }),
    position: integer('position').notNull(),
    sealed: bytes('sealed').notNull(),
    /** Lets the sweeper take a large file away in small steps, which one cascade would not. */
    expiresAt: instant('expires_at').notNull(),
  },
  (t) => [primaryKey({ columns: [t.keptId, t.position] })],
);
