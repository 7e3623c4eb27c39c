import { index, pgTable, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { bytes, instant } from './columns.js';
import { memberColumn } from './team.js';

/** A row outlives its browser, so that the next command can be told why its page is gone. */
export const browserSessions = pgTable(
  'browser_sessions',
  {
    memberId: memberColumn().notNull(),
    name: text('name').notNull(),
    holder: uuid('holder').notNull(),
    heldUntil: instant('held_until').notNull(),
    origin: text('origin'),
    ended: text('ended'),
    expiresAt: instant('expires_at').notNull(),
  },
  (t) => [primaryKey({ columns: [t.memberId, t.name] })],
);

export const relayedCalls = pgTable(
  'browser_letters',
  {
    id: uuid('id').primaryKey(),
    holder: uuid('holder').notNull(),
    memberId: memberColumn().notNull(),
    request: bytes('request').notNull(),
    reply: bytes('reply'),
    postedAt: instant('posted_at').notNull().defaultNow(),
    takenUntil: instant('taken_until'),
    expiresAt: instant('expires_at').notNull(),
  },
  // For the holder's poll.
  (t) => [index('browser_letters_by_holder').on(t.holder)],
);

/** A session's sealed cookies or storage at one place, as core/browser/sign-ins.ts defines it. */
export const browserSignIns = pgTable(
  'browser_sign_ins',
  {
    memberId: memberColumn().notNull(),
    session: text('session').notNull(),
    place: text('place').notNull(),
    sealed: bytes('sealed').notNull(),
    usedAt: instant('used_at').notNull().defaultNow(),
    expiresAt: instant('expires_at').notNull(),
  },
  (t) => [primaryKey({ columns: [t.memberId, t.session, t.place] })],
);
