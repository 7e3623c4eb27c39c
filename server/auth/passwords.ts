import type { AuditLog } from '../core/audit.js';
import { ReacherError } from '../core/errors.js';
import { emailSchema, type Member } from '../core/member.js';
import type { CreateLimiter } from '../core/services.js';
import type { Db } from '../store/db.js';
import { memberByEmail, memberById, passwordHashOf, updateMember } from '../store/members.js';
import { inChange } from '../store/revision.js';
import { deleteToken, deleteTokensOf, findToken } from '../store/tokens.js';
import { hashPassword, verifyPassword } from '../vault/passwords.js';
import { hashToken } from '../vault/tokens.js';

export const PASSWORD_LENGTH = { min: 12, max: 1024 };

/** Local accounts. Each function returns the member who has proved themselves, or throws. */
export interface Passwords {
  check(email: string, password: string, address: string): Promise<Member>;
  /** Whose invite or reset link this is. Looking does not spend it. */
  readLink(link: string): Promise<Member>;
  setByLink(link: string, password: string): Promise<Member>;
}

export function createPasswords(db: Db, audit: AuditLog, createLimiter: CreateLimiter): Passwords {
  const what = 'failed sign-ins';
  // The tightest limit is on one account from one address, so a stranger cannot cheaply lock a member out.
  const byPair = createLimiter({ name: 'signin-pair', what, points: 5, seconds: 300 });
  const byAddress = createLimiter({ name: 'signin-address', what, points: 50, seconds: 300 });
  const byAccount = createLimiter({ name: 'signin-account', what, points: 100, seconds: 3600 });

  async function linkOf(link: string): Promise<{ id: string; member: Member }> {
    const token = await findToken(db, 'link', hashToken(link));
    const member = token && (await memberById(db, token.memberId));
    if (!token || !member || member.status === 'disabled') throw deadLink();
    return { id: token.id, member };
  }

  return {
    async check(typedEmail, password, address) {
      const email = emailSchema.safeParse(typedEmail).data ?? '';
      const counts = [
        [byAddress, address],
        [byPair, `${email} ${address}`],
        [byAccount, email],
      ] as const;
      // Counted before the check and given back after, so that parallel guesses are limited too.
      for (const [limiter, key] of counts) await limiter.take(key);
      const member = await memberByEmail(db, email);
      const matches = await verifyPassword(password, member && (await passwordHashOf(db, member.id)));
      if (!member || !matches || member.status === 'disabled') {
        // An unknown address is left out: people type passwords into the wrong field.
        if (member)
          await audit.append({
            kind: 'signin',
            action: 'signin.password',
            member: email,
            outcome: 'refused',
            detail: { address },
          });
        throw new ReacherError('unauthenticated', 'Wrong email or password');
      }
      for (const [limiter, key] of counts) await limiter.refund(key);
      return member;
    },
    readLink: async (link) => (await linkOf(link)).member,
    async setByLink(link, password) {
      const { id, member } = await linkOf(link);
      const { min, max } = PASSWORD_LENGTH;
      if (password.length < min || password.length > max) {
        throw new ReacherError('invalid_input', `A password has ${min} to ${max} characters`);
      }
      const passwordHash = await hashPassword(password);
      await inChange(db, async (tx) => {
        if (!(await deleteToken(tx, id))) throw deadLink();
        await deleteTokensOf(tx, member.id, ['session']);
        await updateMember(tx, member.id, { passwordHash });
      });
      return member;
    },
  };
}

function deadLink(): ReacherError {
  return new ReacherError('not_found', 'This link has expired or was already used', {
    hint: 'Ask an admin for a new one.',
  });
}
