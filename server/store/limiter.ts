import { and, eq, sql } from 'drizzle-orm';
import { ReacherError } from '../core/errors.js';
import type { Limit, Limiter } from '../core/services.js';
import { secondsFromNow } from './engine/clock.js';
import { type Db, only } from './engine/db.js';
import { limits } from './schema/limits.js';

/** A replica takes this fraction of a limit at a time, so that few uses cost a write. */
const SHARE = 1 / 50;
/** How long a spent limit is refused from memory, so that a flood costs the store nothing. */
const REFUSE_MS = 1_000;
const MAX_KEYS = 10_000;

interface Share {
  left: number;
  /** The end of the window, in `Date.now()` time. */
  endsAt: number;
  /** Before this, the store is not asked for more. */
  spentUntil: number;
}

/** A fixed-window limit that holds across replicas. It never admits too many; unused shares may admit a few less. */
export function createLimiter(db: Db, { name, what, points, seconds }: Limit): Limiter {
  const size = Math.max(1, Math.floor(points * SHARE));
  const shares = new Map<string, Share>();
  const asking = new Map<string, Promise<void>>();

  async function takeShare(key: string): Promise<void> {
    const over = sql`${limits.expiresAt} <= now()`;
    const { taken, msLeft } = only(
      await db
        .insert(limits)
        .values({ name, key, taken: size, expiresAt: secondsFromNow(seconds) })
        .onConflictDoUpdate({
          target: [limits.name, limits.key],
          set: {
            taken: sql`excluded.taken + case when ${over} then 0 else least(${limits.taken}, ${points}) end`,
            expiresAt: sql`case when ${over} then excluded.expires_at else ${limits.expiresAt} end`,
          },
        })
        .returning({
          taken: limits.taken,
          msLeft: sql`extract(epoch from ${limits.expiresAt} - now()) * 1000`.mapWith(Number),
        }),
    );
    const left = Math.min(size, points - (taken - size));
    if (shares.size >= MAX_KEYS) shares.clear();
    shares.set(key, { left, endsAt: Date.now() + msLeft, spentUntil: left > 0 ? 0 : Date.now() + REFUSE_MS });
  }

  return {
    async take(key) {
      for (;;) {
        const share = shares.get(key);
        const now = Date.now();
        if (share && share.endsAt > now && share.left > 0) {
          share.left--;
          return;
        }
        if (share && share.endsAt > now && share.spentUntil > now) {
          const wait = Math.ceil((share.endsAt - now) / 1000);
          throw new ReacherError('rate_limited', `Too many ${what}: the limit is ${points} in ${seconds} s`, {
            hint: `Try again in ${wait} s.`,
            fields: { retry_after: wait },
          });
        }
        if (!asking.has(key))
          asking.set(
            key,
            takeShare(key).finally(() => asking.delete(key)),
          );
        await asking.get(key);
      }
    },
    async refund(key) {
      const share = shares.get(key);
      if (share) share.spentUntil = 0;
      await db
        .update(limits)
        .set({ taken: sql`greatest(least(${limits.taken}, ${points}) - 1, 0)` })
        .where(and(eq(limits.name, name), eq(limits.key, key)));
    },
  };
}
