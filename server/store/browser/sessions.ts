import { and, eq, gt, isNull, or, type SQL, sql } from 'drizzle-orm';
import type { Claim, SessionKey, SessionRegistry } from '../../core/ports/browser.js';
import type { Db } from '../engine/db.js';
import { browserSignIns, browserSessions as sessions } from '../schema/browser.js';

/** How long a silent process is still believed to be alive. The database's clock decides, as replicas' may differ. */
export const leaseEnd = sql`now() + interval '15 seconds'`;

const renewed = { heldUntil: leaseEnd, expiresAt: sql`now() + interval '1 day'` };
const isHeld = and(isNull(sessions.ended), gt(sessions.heldUntil, sql`now()`));

export function createSessionRegistry(db: Db, holder: string): SessionRegistry {
  const named = ({ memberId, name }: SessionKey): SQL | undefined =>
    and(eq(sessions.memberId, memberId), eq(sessions.name, name));
  const ours = and(eq(sessions.holder, holder), isNull(sessions.ended));

  return {
    claim: (key, maxPerMember) =>
      db.transaction(async (tx): Promise<Claim> => {
        await tx.execute(sql`select pg_advisory_xact_lock(hashtext(${`browser ${key.memberId}`}))`);
        const rows = await tx
          .select({
            name: sessions.name,
            holder: sessions.holder,
            ended: sessions.ended,
            held: sql<boolean>`${isHeld}`,
          })
          .from(sessions)
          .where(and(eq(sessions.memberId, key.memberId), gt(sessions.expiresAt, sql`now()`)));
        const earlier = rows.find(({ name }) => name === key.name);
        if (earlier?.held && earlier.holder !== holder) return { kind: 'held', holder: earlier.holder };
        const open = rows.filter((row) => row.held && row !== earlier).map(({ name }) => name);
        if (open.length >= maxPerMember) return { kind: 'full', open: open.sort() };
        const hold = { holder, origin: null, ended: null, ...renewed };
        await tx
          .insert(sessions)
          .values({ ...key, ...hold })
          .onConflictDoUpdate({ target: [sessions.memberId, sessions.name], set: hold });
        return { kind: 'granted', lost: earlier && (earlier.ended ?? 'the server that held it stopped') };
      }),
    async find(key) {
      const [row] = await db
        .select({ holder: sessions.holder, origin: sessions.origin })
        .from(sessions)
        .where(and(named(key), isHeld));
      return row;
    },
    async setOrigin(key, origin) {
      await db
        .update(sessions)
        .set({ origin })
        .where(and(named(key), ours));
    },
    async release(key, ended) {
      const where = and(named(key), ours);
      await (ended ? db.update(sessions).set({ ended }).where(where) : db.delete(sessions).where(where));
    },
    async renew(keys) {
      if (keys.length === 0) return [];
      return db
        .update(sessions)
        .set(renewed)
        .where(and(ours, or(...keys.map(named))))
        .returning({ memberId: sessions.memberId, name: sessions.name });
    },
  };
}

/** Whichever process holds one ends it before its next command. Their sign-ins are forgotten. */
export async function endBrowsersOf(db: Db, memberId: string, ended: string): Promise<void> {
  await db
    .update(sessions)
    .set({ ended })
    .where(and(eq(sessions.memberId, memberId), isNull(sessions.ended)));
  await db.delete(browserSignIns).where(eq(browserSignIns.memberId, memberId));
}
