import { and, desc, eq, gt, inArray, ne, sql } from 'drizzle-orm';
import { type Db, only } from './engine/db.js';
import { members } from './schema/team.js';
import { tokens } from './schema/tokens.js';

export type Token = typeof tokens.$inferSelect;
export type TokenKind = Token['kind'];

const LAST_USE_PRECISION_MS = 60_000;

export const unexpired = gt(tokens.expiresAt, sql`now()`);

export async function insertToken(db: Db, row: typeof tokens.$inferInsert): Promise<Token> {
  return only(await db.insert(tokens).values(row).returning());
}

export async function findToken(db: Db, kind: TokenKind, hash: string): Promise<Token | undefined> {
  const [token] = await db
    .select()
    .from(tokens)
    .where(and(eq(tokens.hash, hash), eq(tokens.kind, kind), unexpired));
  return token;
}

/** Tokens for /mcp and the admin API, of one member or of all. */
export async function personalTokens(db: Db, memberId?: string): Promise<(Token & { member: string })[]> {
  const rows = await db
    .select({ token: tokens, member: members.email })
    .from(tokens)
    .innerJoin(members, eq(members.id, tokens.memberId))
    .where(and(inArray(tokens.kind, ['mcp', 'admin']), unexpired, memberId ? eq(tokens.memberId, memberId) : undefined))
    .orderBy(desc(tokens.createdAt));
  return rows.map(({ token, member }) => ({ ...token, member }));
}

/** A use is written at most once a minute, so that a busy token or grant does not cost a write a call. */
export function isUseNoted(lastUsedAt: Date | null): boolean {
  return lastUsedAt !== null && Date.now() - lastUsedAt.getTime() < LAST_USE_PRECISION_MS;
}

export async function noteUse(db: Db, { id, lastUsedAt }: Pick<Token, 'id' | 'lastUsedAt'>): Promise<void> {
  if (isUseNoted(lastUsedAt)) return;
  await db.update(tokens).set({ lastUsedAt: new Date() }).where(eq(tokens.id, id));
}

/** Says whether it was there: of two who delete one token at once, only one is told so. */
export async function deleteToken(db: Db, id: string): Promise<boolean> {
  return (await db.delete(tokens).where(eq(tokens.id, id)).returning({ id: tokens.id })).length > 0;
}

export async function deleteTokensOf(db: Db, memberId: string, kinds?: TokenKind[]): Promise<void> {
  await db.delete(tokens).where(and(eq(tokens.memberId, memberId), kinds && inArray(tokens.kind, kinds)));
}

/** Ends every session of the member but one, and their links, which would start another. */
export async function deleteOtherSessions(db: Db, memberId: string, keptId: string): Promise<void> {
  await db
    .delete(tokens)
    .where(and(eq(tokens.memberId, memberId), inArray(tokens.kind, ['session', 'link']), ne(tokens.id, keptId)));
}

export async function deleteLinksMadeBy(db: Db, email: string): Promise<void> {
  await db.delete(tokens).where(and(eq(tokens.kind, 'link'), eq(tokens.createdBy, email)));
}

export async function renameToken(db: Db, id: string, name: string): Promise<void> {
  await db.update(tokens).set({ name }).where(eq(tokens.id, id));
}

export async function tokenExists(db: Db, id: string): Promise<boolean> {
  return (await db.$count(tokens, and(eq(tokens.id, id), unexpired))) > 0;
}
