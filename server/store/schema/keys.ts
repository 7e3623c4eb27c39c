import { pgTable, text } from 'drizzle-orm/pg-core';
import { bytes } from './columns.js';

/** Keys wrapped by the master key, which lives outside the database. */
export const keys = pgTable('keys', {
  name: text('name').primaryKey(),
  wrapped: bytes('wrapped').notNull(),
});
