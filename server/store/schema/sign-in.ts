import { integer, pgTable, primaryKey, text, unique } from 'drizzle-orm/pg-core';
import { bytes, instant } from './columns.js';
import { memberColumn } from './team.js';

export const secondFactors = pgTable('second_factors', {
  memberId: memberColumn().primaryKey(),
  sealed: bytes('sealed').notNull(),
  /** The time step of the last code accepted. No code of that step or an earlier one passes again. */
  lastStep: integer('last_step').notNull(),
  /** Of the recovery codes not yet used. */
  recoveryHashes: text('recovery_hashes').array().notNull(),
});

/** Which account at an outside issuer is which member. */
export const identities = pgTable(
  'identities',
  {
    issuer: text('issuer').notNull(),
    subject: text('subject').notNull(),
    memberId: memberColumn().notNull(),
    /** The groups that the issuer gave, and so may take away. */
    groups: text('groups').array().notNull(),
    /** When the token that gave them was issued. */
    claimedAt: instant('claimed_at').notNull(),
  },
  (t) => [primaryKey({ columns: [t.issuer, t.subject] }), unique('identities_by_member').on(t.memberId, t.issuer)],
);
