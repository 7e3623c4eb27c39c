import type { Db } from '../../store/engine/db.js';
import { deleteTokensOf, insertToken } from '../../store/tokens.js';
import { hashToken, newToken } from '../../vault/tokens.js';

const LINK_HOURS = { invite: 7 * 24, reset: 24 };

/** A one-time link where the member sets a password. It replaces their earlier ones. */
export async function issueLink(
  { db, publicUrl }: { db: Db; publicUrl: string },
  link: { memberId: string; name: keyof typeof LINK_HOURS; createdBy: string },
): Promise<string> {
  const token = newToken('link');
  const expiresAt = new Date(Date.now() + LINK_HOURS[link.name] * 3600_000);
  await deleteTokensOf(db, link.memberId, ['link']);
  await insertToken(db, { ...link, kind: 'link', hash: hashToken(token), expiresAt });
  return `${publicUrl}/${link.name}/${token}`;
}
