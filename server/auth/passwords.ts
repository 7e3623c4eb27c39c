import { ReacherError } from '../core/errors.js';
import { mailboxOf } from '../core/formats/mailbox.js';
import { emailSchema, type Member } from '../core/member.js';
import type { CreateLimiter } from '../core/services.js';
import type { AuditWriter } from '../store/audit/writer.js';
import type { Db } from '../store/engine/db.js';
import { inChange } from '../store/engine/revision.js';
import { memberById, memberByMailbox, passwordHashOf, updateMember } from '../store/members.js';
import { deleteOtherSessions, deleteToken, deleteTokensOf, findToken } from '../store/tokens.js';
import { hashPassword, verifyPassword } from '../vault/passwords.js';
import { hashToken } from '../vault/tokens.js';
import { changeAccount, type Proof, type Session } from './sessions.js';

export const PASSWORD_LENGTH = { min: 12, max: 1024 };

/** Local accounts. Each function throws unless the member has proved themselves. */
export interface Passwords {
  check(email: string, password: string, address: string): Promise<Proof>;
  /** Asks a signed-in member again, before a change to how they sign in. */
  confirm(member: Member, password: string, address: string): Promise<void>;
  change(session: Session, passwords: { current: string; next: string }, address: string): Promise<void>;
  /** Whose invite or reset link this is. Looking does not spend it. */
  readLink(link: string): Promise<Member>;
  setByLink(link: string, password: string): Promise<Proof>;
}

export function createPasswords(db: Db, audit: AuditWriter, createLimiter: CreateLimiter): Passwords {
  const what = 'failed sign-ins';
  // The tightest limit is on one account from one address, so a stranger cannot cheaply lock a member out.
  const byPair = createLimiter({ name: 'signin-pair', what, points: 5, seconds: 300 });
  const byAddress = createLimiter({ name: 'signin-address', what, points: 50, seconds: 300 });
  const byAccount = createLimiter({ name: 'signin-account', what, points: 100, seconds: 3600 });

  async function attempt(email: string, password: string, address: string): Promise<Proof | undefined> {
    const counts = [
      [byAddress, address],
      [byPair, hashToken(`${mailboxOf(email)} ${address}`)],
      [byAccount, hashToken(mailboxOf(email))],
    ] as const;
    // Counted before the check and given back after, so that parallel guesses are limited too.
    for (const [limiter, key] of counts) await limiter.take(key);
    const member = await memberByMailbox(db, email);
    const hash = member && (await passwordHashOf(db, member.id));
    const matches = await verifyPassword(password, hash);
    // An unknown address is left out of the log: people type passwords into the wrong field.
    if (!member) return undefined;
    if (!hash || !matches || member.status === 'disabled') {
      const refused = { kind: 'signin', action: 'signin.password', outcome: 'refused' } as const;
      await audit.append({ ...refused, member: member.email, detail: { address } });
      return undefined;
    }
    for (const [limiter, key] of counts) await limiter.refund(key);
    return proofOf(member, 'password', hash);
  }

  async function confirm(member: Member, password: string, address: string): Promise<void> {
    if (await attempt(member.email, password, address)) return;
    throw new ReacherError('unauthenticated', 'That is not your current password');
  }

  async function linkOf(link: string): Promise<{ id: string; member: Member }> {
    const token = await findToken(db, 'link', hashToken(link));
    const member = token && (await memberById(db, token.memberId));
    if (!token || !member || member.status === 'disabled') throw deadLink();
    return { id: token.id, member };
  }

  return {
    confirm,
    async check(email, password, address) {
      const proof = await attempt(emailSchema.safeParse(email).data ?? '', password, address);
      if (!proof) throw new ReacherError('unauthenticated', 'Wrong email or password');
      return proof;
    },
    async change(session, { current, next }, address) {
      await confirm(session.member, current, address);
      const passwordHash = await hashNew(next);
      await changeAccount({ db, audit }, { session, action: 'password.change', address }, async (tx) => {
        await deleteOtherSessions(tx, session.member.id, session.id);
        await updateMember(tx, session.member.id, { passwordHash });
      });
    },
    readLink: async (link) => (await linkOf(link)).member,
    async setByLink(link, password) {
      const { id, member } = await linkOf(link);
      const passwordHash = await hashNew(password);
      await inChange(db, async (tx) => {
        if (!(await deleteToken(tx, id))) throw deadLink();
        await deleteTokensOf(tx, member.id, ['session']);
        await updateMember(tx, member.id, { passwordHash });
        await audit.appendIn(tx, { kind: 'signin', action: 'password.set', member: member.email, outcome: 'ok' });
      });
      return proofOf(member, 'link', passwordHash);
    },
  };
}

function proofOf(member: Member, how: Proof['how'], hash: string): Proof {
  return { member, how, holds: async (tx) => (await passwordHashOf(tx, member.id)) === hash };
}

function hashNew(password: string): Promise<string> {
  const { min, max } = PASSWORD_LENGTH;
  if (password.length < min || password.length > max) {
    throw new ReacherError('invalid_input', `A password has ${min} to ${max} characters`);
  }
  return hashPassword(password);
}

function deadLink(): ReacherError {
  return new ReacherError('not_found', 'This link has expired or was already used', {
    hint: 'Ask an admin for a new one.',
  });
}
