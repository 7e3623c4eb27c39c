import { and, eq, gt, sql } from 'drizzle-orm';
import type { Db } from './engine/db.js';
import { connectAttempts } from './schema/connect.js';

type Attempt = Omit<typeof connectAttempts.$inferSelect, 'expiresAt'>;

/** Replaces the member's earlier attempt on that connection. */
export async function saveAttempt(db: Db, attempt: Attempt): Promise<void> {
  const row = { ...attempt, expiresAt: sql`now() + interval '10 minutes'` };
  await db
    .insert(connectAttempts)
    .values(row)
    .onConflictDoUpdate({ target: [connectAttempts.memberId, connectAttempts.connection], set: row });
}

/** An attempt is taken once, and only by the member who began it. */
export async function takeAttempt(db: Db, memberId: string, stateHash: string): Promise<Attempt | undefined> {
  const { memberId: member, stateHash: hash, expiresAt } = connectAttempts;
  const [attempt] = await db
    .delete(connectAttempts)
    .where(and(eq(member, memberId), eq(hash, stateHash), gt(expiresAt, sql`now()`)))
    .returning();
  return attempt;
}
