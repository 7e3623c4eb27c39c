import { ReacherError } from '../core/errors.js';
import type { Member } from '../core/member.js';
import type { CreateLimiter } from '../core/services.js';
import type { AuditWriter } from '../store/audit/writer.js';
import type { Db } from '../store/engine/db.js';
import { inChange } from '../store/engine/revision.js';
import { memberById, updateMember } from '../store/members.js';
import { secondFactorOf } from '../store/second-factors.js';
import { readSwitches } from '../store/switches.js';
import { deleteToken, deleteTokensOf, findToken, insertToken, tokenExists } from '../store/tokens.js';
import { hashToken, newToken } from '../vault/tokens.js';

export const SESSION_SECONDS = 12 * 3600;
const MOMENT_SECONDS = 10 * 60;

/** That a member is who they say. */
export interface Proof {
  member: Member;
  how: 'password' | 'link' | 'totp' | 'recovery' | 'sso';
  /** Asked in the change that starts the session, so that a sign-in under way does not outlive a reset. */
  holds(tx: Db): Promise<boolean>;
}

export interface Session {
  id: string;
  member: Member;
  /** Until this is done, the session opens nothing else. */
  owes: 'code' | 'enrolment' | undefined;
  /** Whether the password was given a moment ago. */
  fresh: boolean;
}

/** Who is signed in to the console. */
export interface Sessions {
  start(proof: Proof, address: string): Promise<{ cookie: string; owes: Session['owes'] }>;
  /** Undefined while the session owes anything. */
  memberOf(cookie: string | undefined): Promise<Member | undefined>;
  read(cookie: string | undefined): Promise<Session | undefined>;
  end(cookie: string): Promise<void>;
}

interface Dependencies {
  db: Db;
  audit: AuditWriter;
  createLimiter: CreateLimiter;
  passwordsOn: boolean;
}

export function createSessions({ db, audit, createLimiter, passwordsOn }: Dependencies): Sessions {
  const starts = createLimiter({ name: 'signin-sessions', what: 'sign-ins', points: 60, seconds: 300 });

  async function read(cookie: string | undefined): Promise<Session | undefined> {
    const token = cookie ? await findToken(db, 'session', hashToken(cookie)) : undefined;
    const member = token && (await memberById(db, token.memberId));
    if (!token || !member || member.status === 'disabled') return undefined;
    const local = token.name !== 'sso';
    if (local && !passwordsOn) return undefined;
    const fresh = local && Date.now() - token.createdAt.getTime() < MOMENT_SECONDS * 1000;
    return { id: token.id, member, owes: await owed(db, member, token.name), fresh };
  }

  return {
    read,
    async start({ member, how, holds }, address) {
      await starts.take(member.id);
      return inChange(db, async (tx) => {
        const current = await memberById(tx, member.id);
        if (!current || current.status === 'disabled' || !(await holds(tx))) throw signInAgain();
        const owes = await owed(tx, member, how);
        const halfway = owes === 'code';
        // Whoever made a link may still hold it. Once the member is in, it must not open their account.
        if (!halfway) await deleteTokensOf(tx, member.id, ['link']);
        if (current.status === 'invited') await updateMember(tx, member.id, { joinedAt: new Date() });
        const cookie = newToken('session');
        await insertToken(tx, {
          kind: 'session',
          hash: hashToken(cookie),
          memberId: member.id,
          name: how,
          createdBy: member.email,
          expiresAt: new Date(Date.now() + (halfway ? MOMENT_SECONDS : SESSION_SECONDS) * 1000),
        });
        await audit.appendIn(tx, {
          kind: 'signin',
          action: `signin.${how}`,
          member: member.email,
          outcome: halfway ? 'pending' : 'ok',
          detail: { address },
        });
        return { cookie, owes };
      });
    },
    async memberOf(cookie) {
      const session = await read(cookie);
      return session?.owes ? undefined : session?.member;
    },
    async end(cookie) {
      const token = await findToken(db, 'session', hashToken(cookie));
      if (token) await deleteToken(db, token.id);
    },
  };
}

/** Commits a member's change to their own sign-in with its audit row, unless their session has ended meanwhile. */
export function changeAccount(
  { db, audit }: { db: Db; audit: AuditWriter },
  { session, action, address }: { session: Session; action: string; address: string },
  change: (tx: Db) => Promise<void>,
): Promise<void> {
  return inChange(db, async (tx) => {
    if (!(await tokenExists(tx, session.id))) throw signInAgain();
    await change(tx);
    await audit.appendIn(tx, {
      kind: 'signin',
      action,
      member: session.member.email,
      outcome: 'ok',
      detail: { address },
    });
  });
}

async function owed(db: Db, member: Member, how: string): Promise<Session['owes']> {
  // With company sign-in, a second factor is the provider's to ask for.
  if (how === 'sso') return undefined;
  if (await secondFactorOf(db, member.id)) return how === 'totp' || how === 'recovery' ? undefined : 'code';
  return (await readSwitches(db)).requireTotp ? 'enrolment' : undefined;
}

function signInAgain(): ReacherError {
  return new ReacherError('unauthenticated', 'Your account changed just now', { hint: 'Sign in again.' });
}
