import { isNotNull } from 'drizzle-orm';
import { index, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { bytes, instant } from './columns.js';
import { memberColumn } from './team.js';

/** The authorization server's clients, grants, codes, refresh tokens and interactions. */
export const oauth = pgTable(
  'oauth',
  {
    /** The model's name in oidc-provider. */
    kind: text('kind').notNull(),
    /** A code's or token's id is the secret itself, so every id is stored hashed. */
    hash: text('hash').notNull(),
    sealed: bytes('sealed').notNull(),
    /** The grant that the row belongs to; a grant belongs to itself. */
    grantHash: text('grant_hash'),
    memberId: memberColumn(),
    /** On a grant: the client, as people and the audit log name it. */
    client: text('client'),
    /** On a row that a stranger wrote and no member has vouched for: the address it came from. */
    stranger: text('stranger'),
    createdAt: instant('created_at').notNull().defaultNow(),
    /** On a grant: its last request to /mcp, to the minute. */
    lastUsedAt: instant('last_used_at'),
    consumedAt: instant('consumed_at'),
    expiresAt: instant('expires_at').notNull(),
  },
  (t) => [
    primaryKey({ columns: [t.kind, t.hash] }),
    index('oauth_by_grant').on(t.grantHash),
    index('oauth_by_member').on(t.memberId),
    index('oauth_of_strangers').on(t.kind).where(isNotNull(t.stranger)),
  ],
);
