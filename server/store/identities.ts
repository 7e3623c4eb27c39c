import { and, eq } from 'drizzle-orm';
import { DAY_MS } from '../core/wall-clock.js';
import type { Db } from './engine/db.js';
import { identities } from './schema/sign-in.js';

export type Identity = typeof identities.$inferSelect;

export async function findIdentity(db: Db, issuer: string, subject: string): Promise<Identity | undefined> {
  const [identity] = await db
    .select()
    .from(identities)
    .where(and(eq(identities.issuer, issuer), eq(identities.subject, subject)));
  return identity;
}

export async function hasIdentityAt(db: Db, issuer: string, memberId: string): Promise<boolean> {
  return (await db.$count(identities, and(eq(identities.issuer, issuer), eq(identities.memberId, memberId)))) > 0;
}

export async function saveIdentity(db: Db, row: Identity): Promise<void> {
  await db
    .insert(identities)
    .values(row)
    .onConflictDoUpdate({ target: [identities.memberId, identities.issuer], set: row });
}

export async function deleteIdentitiesOf(db: Db, memberId: string): Promise<void> {
  await db.delete(identities).where(eq(identities.memberId, memberId));
}

/**
 * When a grant or token that the member makes now must end, if they came through the company's provider. It does not
 * tell us who leaves, so they have to pass it again every `days`.
 */
export async function vouchedUntil(db: Db, memberId: string, days: number | undefined): Promise<Date | undefined> {
  if (!days || (await db.$count(identities, eq(identities.memberId, memberId))) === 0) return undefined;
  return new Date(Date.now() + days * DAY_MS);
}
