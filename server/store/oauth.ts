import { and, desc, eq, gt, inArray, isNotNull, isNull, type SQL, sql } from 'drizzle-orm';
import type { Db } from './engine/db.js';
import { oauth } from './schema/oauth.js';
import { members } from './schema/team.js';
import { isUseNoted } from './tokens.js';

export type OauthRow = typeof oauth.$inferSelect;

export interface StoredGrant {
  id: string;
  member: string;
  client: string | null;
  createdAt: Date;
  expiresAt: Date;
  lastUsedAt: Date | null;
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

export async function noteGrantUse(db: Db, { hash, lastUsedAt }: Pick<OauthRow, 'hash' | 'lastUsedAt'>): Promise<void> {
  if (!isUseNoted(lastUsedAt)) await updateOauth(db, 'Grant', hash, { lastUsedAt: new Date() });
}

export async function findOauth(db: Db, kind: string, hash: string): Promise<OauthRow | undefined> {
  const [row] = await db
    .select()
    .from(oauth)
    .where(and(identified(kind, hash), live));
  return row;
}

/** The `client` of the newest rows of a kind. */
export async function clientsOfKind(db: Db, kind: string, limit: number): Promise<string[]> {
  const rows = await db
    .select({ client: oauth.client })
    .from(oauth)
    .where(and(eq(oauth.kind, kind), live))
    .orderBy(desc(oauth.expiresAt))
    .limit(limit);
  return rows.flatMap(({ client }) => client ?? []);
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

/** Keeps `keep` of the strangers' rows of one kind. The address that has most loses its oldest first. */
export async function trimStrangers(db: Db, kind: string, keep: number): Promise<void> {
  const rank = sql`row_number() over (partition by ${oauth.stranger} order by ${oauth.createdAt} desc)`;
  const ofStrangers = and(eq(oauth.kind, kind), isNotNull(oauth.stranger));
  const surplus = db
    .select({ hash: oauth.hash })
    .from(oauth)
    .where(ofStrangers)
    .orderBy(desc(live), rank, desc(oauth.createdAt))
    .offset(keep);
  await db.delete(oauth).where(and(ofStrangers, inArray(oauth.hash, surplus)));
}

/**
 * Deletes a grant with its codes and refresh tokens. Its access tokens die with it: each call looks for the grant.
 * Of several who delete one grant at once, only one gets it back.
 */
export async function deleteGrant(
  db: Db,
  grantHash: string,
): Promise<Pick<OauthRow, 'memberId' | 'client'> | undefined> {
  const rows = await db
    .delete(oauth)
    .where(eq(oauth.grantHash, grantHash))
    .returning({ kind: oauth.kind, memberId: oauth.memberId, client: oauth.client });
  return rows.find(({ kind }) => kind === 'Grant');
}

export async function deleteGrantsOf(db: Db, memberId: string): Promise<void> {
  await db.delete(oauth).where(eq(oauth.memberId, memberId));
}

export function allGrants(db: Db, memberId?: string): Promise<StoredGrant[]> {
  return db
    .select({
      id: oauth.hash,
      member: members.email,
      client: oauth.client,
      createdAt: oauth.createdAt,
      expiresAt: oauth.expiresAt,
      lastUsedAt: oauth.lastUsedAt,
    })
    .from(oauth)
    .innerJoin(members, eq(members.id, oauth.memberId))
    .where(and(eq(oauth.kind, 'Grant'), live, memberId ? eq(oauth.memberId, memberId) : undefined))
    .orderBy(desc(oauth.createdAt));
}
