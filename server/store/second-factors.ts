import { and, arrayContains, eq, lt, sql } from 'drizzle-orm';
import type { Db } from './engine/db.js';
import { secondFactors } from './schema/sign-in.js';

export type SecondFactor = typeof secondFactors.$inferSelect;

const { memberId: owner, lastStep, recoveryHashes } = secondFactors;

export async function secondFactorOf(db: Db, memberId: string): Promise<SecondFactor | undefined> {
  return (await db.select().from(secondFactors).where(eq(owner, memberId)))[0];
}

/** False if the member has one already. */
export async function insertSecondFactor(db: Db, row: SecondFactor): Promise<boolean> {
  return (await db.insert(secondFactors).values(row).onConflictDoNothing().returning({ owner })).length > 0;
}

/** One conditional update: of any number who try one step at once, exactly one gets true. */
export async function spendStep(db: Db, memberId: string, step: number): Promise<boolean> {
  const spent = await db
    .update(secondFactors)
    .set({ lastStep: step })
    .where(and(eq(owner, memberId), lt(lastStep, step)))
    .returning({ owner });
  return spent.length > 0;
}

export async function spendRecoveryCode(db: Db, memberId: string, hash: string): Promise<boolean> {
  const spent = await db
    .update(secondFactors)
    .set({ recoveryHashes: sql`array_remove(${recoveryHashes}, ${hash})` })
    .where(and(eq(owner, memberId), arrayContains(recoveryHashes, [hash])))
    .returning({ owner });
  return spent.length > 0;
}

export async function replaceRecoveryCodes(db: Db, memberId: string, hashes: string[]): Promise<void> {
  await db.update(secondFactors).set({ recoveryHashes: hashes }).where(eq(owner, memberId));
}

export async function deleteSecondFactor(db: Db, memberId: string): Promise<void> {
  await db.delete(secondFactors).where(eq(owner, memberId));
}
