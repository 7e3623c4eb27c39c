import { and, desc, eq, gt, inArray, isNull, like, max, type SQL, sql } from 'drizzle-orm';
import { belongsTo } from '../../core/browser/sign-ins.js';
import type { SessionKey, SignInStore } from '../../core/ports/browser.js';
import type { Db } from '../engine/db.js';
import { browserSessions as sessions, browserSignIns as signIns } from '../schema/browser.js';

/** Past this, the session that was used longest ago is forgotten. */
const MAX_SESSIONS_PER_MEMBER = 20;

const renewed = { usedAt: sql`now()`, expiresAt: sql`now() + interval '30 days'` };
const unexpired = gt(signIns.expiresAt, sql`now()`);

const ofSession = ({ memberId, name }: SessionKey): SQL | undefined =>
  and(eq(signIns.memberId, memberId), eq(signIns.session, name));
const running = ({ memberId, name }: SessionKey): SQL | undefined =>
  and(eq(sessions.memberId, memberId), eq(sessions.name, name), isNull(sessions.ended));

export interface SavedSignIn {
  memberId: string;
  session: string;
  site: string;
  usedAt: Date;
  expiresAt: Date;
}

export function createSignInStore(db: Db, holder: string): SignInStore {
  return {
    read: (key) =>
      db
        .select({ place: signIns.place, sealed: signIns.sealed })
        .from(signIns)
        .where(and(ofSession(key), unexpired))
        .orderBy(desc(signIns.usedAt)),
    write: (key, { put, drop, renew }) =>
      db.transaction(async (tx) => {
        const held = await tx
          .select()
          .from(sessions)
          .where(and(running(key), eq(sessions.holder, holder)))
          .for('update');
        if (held.length === 0) return;
        const at = (places: string[]): SQL | undefined => and(ofSession(key), inArray(signIns.place, places));
        if (drop.length > 0) await tx.delete(signIns).where(at(drop));
        if (renew.length > 0) await tx.update(signIns).set(renewed).where(at(renew));
        if (put.length === 0) return;
        await tx
          .insert(signIns)
          .values(put.map((row) => ({ memberId: key.memberId, session: key.name, ...row, ...renewed })))
          .onConflictDoUpdate({
            target: [signIns.memberId, signIns.session, signIns.place],
            set: { sealed: sql`excluded.sealed`, ...renewed },
          });
        const own = eq(signIns.memberId, key.memberId);
        const oldest = tx
          .select({ session: signIns.session })
          .from(signIns)
          .where(own)
          .groupBy(signIns.session)
          .orderBy(desc(max(signIns.usedAt)))
          .offset(MAX_SESSIONS_PER_MEMBER);
        await tx.delete(signIns).where(and(own, inArray(signIns.session, oldest)));
      }),
    forget: async (key) => void (await db.delete(signIns).where(ofSession(key))),
  };
}

/** One member's, or everyone's. */
export function savedSignIns(db: Db, memberId?: string): Promise<SavedSignIn[]> {
  const { session, place, usedAt, expiresAt } = signIns;
  return db
    .select({ memberId: signIns.memberId, session, site: place, usedAt, expiresAt })
    .from(signIns)
    .where(and(like(place, '%://%'), unexpired, memberId ? eq(signIns.memberId, memberId) : undefined))
    .orderBy(place, session);
}

/** Forgets a site's storage and every cookie that it is sent. A browser that still has them is ended. */
export async function forgetSignIn(db: Db, { memberId, session, site }: SavedSignIn): Promise<void> {
  const key = { memberId, name: session };
  await db
    .update(sessions)
    .set({ ended: `its sign-in at ${site} was forgotten` })
    .where(running(key));
  const rows = await db.select({ place: signIns.place }).from(signIns).where(ofSession(key));
  const places = rows.map(({ place }) => place).filter((place) => belongsTo(place, site));
  await db.delete(signIns).where(and(ofSession(key), inArray(signIns.place, places)));
}
