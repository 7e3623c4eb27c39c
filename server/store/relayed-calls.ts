import { and, eq, gt, inArray, isNull, sql } from 'drizzle-orm';
import type { Mailbox } from '../core/ports/browser.js';
import { leaseEnd } from './browser-sessions.js';
import type { Db } from './engine/db.js';
import { browserLetters as letters } from './schema/browser.js';

export function createMailbox(db: Db, self: string): Mailbox {
  return {
    async post(holder, letter) {
      await db.insert(letters).values({ ...letter, holder, expiresAt: sql`now() + interval '1 minute'` });
    },
    async check(id) {
      const [row] = await db
        .select({ reply: letters.reply, alive: sql<boolean | null>`${letters.takenUntil} > now()` })
        .from(letters)
        .where(eq(letters.id, id));
      if (row?.reply) return row.reply;
      if (row?.alive === null) return 'waiting';
      return row?.alive ? 'taken' : 'abandoned';
    },
    async withdraw(id) {
      const [row] = await db.delete(letters).where(eq(letters.id, id)).returning({ takenUntil: letters.takenUntil });
      return row?.takenUntil === null;
    },
    async take() {
      const taken = await db
        .update(letters)
        .set({ takenUntil: leaseEnd })
        .where(and(eq(letters.holder, self), isNull(letters.takenUntil), gt(letters.expiresAt, sql`now()`)))
        .returning({ id: letters.id, memberId: letters.memberId, request: letters.request, at: letters.postedAt });
      return taken.sort((a, b) => a.at.getTime() - b.at.getTime());
    },
    async renew(ids) {
      if (ids.length > 0)
        await db
          .update(letters)
          .set({ takenUntil: leaseEnd })
          .where(inArray(letters.id, [...ids]));
    },
    async answer(id, reply) {
      await db.update(letters).set({ reply }).where(eq(letters.id, id));
    },
  };
}
