import { ReacherError } from '../core/errors.js';
import type { Actor } from '../core/member.js';
import type { Db } from '../store/engine/db.js';
import { memberById } from '../store/members.js';
import { findToken, noteUse } from '../store/tokens.js';
import { hashToken, sameSecret } from '../vault/tokens.js';
import { bearerOf } from './bearer.js';

export type AuthenticateAdmin = (authorization: string | undefined) => Promise<Actor>;

/** The admin API takes the CLI's local token and admin tokens, and never a token for /mcp. */
export function createAdminAuthenticator(db: Db, localToken: string): AuthenticateAdmin {
  return async (authorization) => {
    const bearer = bearerOf(authorization) ?? '';
    if (sameSecret(bearer, localToken)) return { via: 'local' };
    const token = await findToken(db, 'admin', hashToken(bearer));
    const member = token && (await memberById(db, token.memberId));
    if (!token || member?.role !== 'admin' || member.status === 'disabled') {
      throw new ReacherError('unauthenticated', 'The admin API needs a valid admin token', {
        hint: 'Make one with: reacher token create EMAIL --admin',
      });
    }
    await noteUse(db, token);
    return { via: 'api', member };
  };
}
