import { and, desc, eq, gt, isNull, type SQL, sql } from 'drizzle-orm';
import type { Db } from './db.js';
import { oauth } from './schema/oauth.js';
import { members } from './schema/team.js';

export type OauthRow = typeof oauth.$inferSelect;

export interface StoredGrant {
  id: string;
  member: string;
  client: string | null;
  createdAt: Date;
}

const live = gt(oauth.expiresAt, sql`now()`);
const identified = (kind: string, hash: string): SQL | undefined => and(eq(oauth.kind, kind), eq(oauth.hash, hash));

export async function saveOauth(db: Db, row: typeof oauth.$inferInsert): Promise<void> {
  await db
    .insert(oauth)
    .values(row)
    .onConflictDoUpdate({ target: [oauth.kind, oauth.hash], set: row });
}

export async function updateOauth(db: Db, kind: string, hash: string, changes: Partial<OauthRow>): Promise<void> {
  await db.update(oauth).set(changes).where(identified(kind, hash));
}

export async function findOauth(db: Db, kind: string, hash: string): Promise<OauthRow | undefined> {
  const [row] = await db
    .select()
    .from(oauth)
    .where(and(identified(kind, hash), live));
  return row;
}

/** One conditional update: of any number who try at once, exactly one gets true. */
export async function consumeOauth(db: Db, kind: string, hash: string): Promise<boolean> {
  const consumed = await db
    .update(oauth)
    .set({ consumedAt: new Date() })
    .where(and(identified(kind, hash), isNull(oauth.consumedAt)))
    .returning({ hash: oauth.hash });
  return consumed.length > 0;
}

export async function deleteOauth(db: Db, kind: string, hash: string): Promise<void> {
  await db.delete(oauth).where(identified(kind, hash));
}

/** Deletes a grant with its codes and refresh tokens. Its access tokens die with it: each call looks for the grant. */
export async function deleteGrant(db: Db, grantHash: string): Promise<void> {
  await db.delete(oauth).where(eq(oauth.grantHash, grantHash));
}

export async function deleteGrantsOf(db: Db, memberId: string): Promise<void> {
  await db.delete(oauth).where(eq(oauth.memberId, memberId));
}

export function allGrants(db: Db, memberId?: string): Promise<StoredGrant[]> {
  return db
    .select({ id: oauth.hash, member: members.email, client: oauth.client, createdAt: oauth.createdAt })
    .from(oauth)
    .innerJoin(members, eq(members.id, oauth.memberId))
    .where(and(eq(oauth.kind, 'Grant'), live, memberId ? eq(oauth.memberId, memberId) : undefined))
    .orderBy(desc(oauth.createdAt));
}
