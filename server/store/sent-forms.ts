import { and, eq, gt, inArray, isNull, or, sql } from 'drizzle-orm';
import { secondsFromNow } from './engine/clock.js';
import type { Db } from './engine/db.js';
import { sentForms } from './schema/sent-forms.js';

const answerKey = (key: string): string => `${key} answer`;

/** Of all who send one form, on any replica, only the first is told true. */
export async function markSent(db: Db, key: string, seconds: number): Promise<boolean> {
  const row = { key, expiresAt: secondsFromNow(seconds) };
  return (await db.insert(sentForms).values(row).onConflictDoNothing().returning({ key: sentForms.key })).length > 0;
}

export async function unmarkSent(db: Db, key: string): Promise<void> {
  await db.delete(sentForms).where(eq(sentForms.key, key));
}

export async function keepAnswer(db: Db, key: string, answer: Uint8Array, seconds: number): Promise<void> {
  await db.insert(sentForms).values({ key: answerKey(key), answer, expiresAt: secondsFromNow(seconds) });
}

/** The form's answer while that is kept, and whether it was sent more than `seconds` ago. */
export async function readSent(db: Db, key: string, seconds: number): Promise<{ answer?: Uint8Array; old: boolean }> {
  const rows = await db
    .select({ answer: sentForms.answer, old: sql<boolean>`${sentForms.sentAt} < ${secondsFromNow(-seconds)}` })
    .from(sentForms)
    .where(
      and(
        inArray(sentForms.key, [key, answerKey(key)]),
        or(isNull(sentForms.answer), gt(sentForms.expiresAt, sql`now()`)),
      ),
    );
  return { answer: rows.find(({ answer }) => answer)?.answer ?? undefined, old: rows.some(({ old }) => old) };
}
