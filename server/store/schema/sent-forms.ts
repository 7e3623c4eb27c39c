import { pgTable, text } from 'drizzle-orm/pg-core';
import { bytes, instant } from './columns.js';

/** A form of the console has one row which says that it was sent, and for a shorter time one with its answer. */
export const sentForms = pgTable('sent_forms', {
  key: text('key').primaryKey(),
  answer: bytes('answer'),
  sentAt: instant('sent_at').notNull().defaultNow(),
  expiresAt: instant('expires_at').notNull(),
});
