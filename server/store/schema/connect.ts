import { pgTable, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { instant } from './columns.js';
import { memberColumn } from './team.js';

/** A member who pressed Connect and has not come back yet. */
export const connectAttempts = pgTable(
  'connect_attempts',
  {
    memberId: memberColumn().notNull(),
    connection: text('connection').notNull(),
    destination: text('destination').notNull(),
    stateHash: text('state_hash').notNull(),
    expiresAt: instant('expires_at').notNull(),
  },
  (t) => [primaryKey({ columns: [t.memberId, t.connection] })],
);

/** Held while one process renews a credential's OAuth token. */
export const renewalLeases = pgTable('renewal_leases', {
  credential: text('credential').primaryKey(),
  holder: uuid('holder').notNull(),
  expiresAt: instant('expires_at').notNull(),
});
