import { pgTable, text } from 'drizzle-orm/pg-core';
import { instant } from './columns.js';

/** Which call is changing which gist_kb entry. */
export const noteLeases = pgTable('note_leases', {
  key: text('key').primaryKey(),
  holder: text('holder').notNull(),
  expiresAt: instant('expires_at').notNull(),
});
