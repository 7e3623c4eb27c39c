import type { AuditLog } from '../core/audit.js';
import type { Member } from '../core/member.js';
import type { Db } from '../store/db.js';
import { memberById, updateMember } from '../store/members.js';
import { deleteToken, deleteTokensOf, findToken, insertToken } from '../store/tokens.js';
import { hashToken, newToken } from '../vault/tokens.js';

export const SESSION_SECONDS = 12 * 3600;

/** Who is signed in to the console. */
export interface Sessions {
  /** Returns the cookie's value. `how` names the proof that the member gave, for the audit log. */
  start(member: Member, how: string, address: string): Promise<string>;
  memberOf(session: string | undefined): Promise<Member | undefined>;
  end(session: string): Promise<void>;
}

export function createSessions(db: Db, audit: AuditLog): Sessions {
  return {
    async start(member, how, address) {
      await audit.append({
        kind: 'signin',
        action: `signin.${how}`,
        member: member.email,
        outcome: 'ok',
        detail: { address },
      });
      // Whoever made a link may still hold it. Once the member is in, it must not open their account.
      await deleteTokensOf(db, member.id, ['link']);
      if (member.status === 'invited') await updateMember(db, member.id, { joinedAt: new Date() });
      const session = newToken('session');
      const expiresAt = new Date(Date.now() + SESSION_SECONDS * 1000);
      await insertToken(db, {
        kind: 'session',
        hash: hashToken(session),
        memberId: member.id,
        name: how,
        createdBy: member.email,
        expiresAt,
      });
      return session;
    },
    async memberOf(session) {
      const token = session ? await findToken(db, 'session', hashToken(session)) : undefined;
      const member = token && (await memberById(db, token.memberId));
      return member?.status === 'disabled' ? undefined : member;
    },
    async end(session) {
      const token = await findToken(db, 'session', hashToken(session));
      if (token) await deleteToken(db, token.id);
    },
  };
}
