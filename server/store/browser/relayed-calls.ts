import { and, eq, gt, inArray, isNull, sql } from 'drizzle-orm';
import type { RelayQueue } from '../../core/ports/browser.js';
import type { Db } from '../engine/db.js';
import { relayedCalls as waiting } from '../schema/browser.js';
import { leaseEnd } from './sessions.js';

export function createRelayQueue(db: Db, self: string): RelayQueue {
  return {
    async post(holder, relayed) {
      await db.insert(waiting).values({ ...relayed, holder, expiresAt: sql`now() + interval '1 minute'` });
    },
    async check(id) {
      const [row] = await db
        .select({ reply: waiting.reply, alive: sql<boolean | null>`${waiting.takenUntil} > now()` })
        .from(waiting)
        .where(eq(waiting.id, id));
      if (row?.reply) return row.reply;
      if (row?.alive === null) return 'waiting';
      return row?.alive ? 'taken' : 'abandoned';
    },
    async withdraw(id) {
      const [row] = await db.delete(waiting).where(eq(waiting.id, id)).returning({ takenUntil: waiting.takenUntil });
      return row?.takenUntil === null;
    },
    async take() {
      const taken = await db
        .update(waiting)
        .set({ takenUntil: leaseEnd })
        .where(and(eq(waiting.holder, self), isNull(waiting.takenUntil), gt(waiting.expiresAt, sql`now()`)))
        .returning({ id: waiting.id, memberId: waiting.memberId, request: waiting.request, at: waiting.postedAt });
      return taken.sort((a, b) => a.at.getTime() - b.at.getTime());
    },
    async renew(ids) {
      if (ids.length > 0)
        await db
          .update(waiting)
          .set({ takenUntil: leaseEnd })
          .where(inArray(waiting.id, [...ids]));
    },
    async answer(id, reply) {
      await db.update(waiting).set({ reply }).where(eq(waiting.id, id));
    },
  };
}
