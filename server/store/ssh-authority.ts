import { desc, eq } from 'drizzle-orm';
import type { Db } from './engine/db.js';
import { sshAuthority } from './schema/machines.js';

export type AuthorityKey = typeof sshAuthority.$inferSelect;

/** The current key, and during a rotation the previous one after it. */
export function authorityKeys(db: Db): Promise<AuthorityKey[]> {
  return db.select().from(sshAuthority).orderBy(desc(sshAuthority.generation));
}

/** Whether it was stored. Of two keys made at once for one generation, one is. */
export async function addAuthorityKey(db: Db, generation: number, sealed: Uint8Array): Promise<boolean> {
  return (await db.insert(sshAuthority).values({ generation, sealed }).onConflictDoNothing().returning()).length > 0;
}

export async function deleteAuthorityKey(db: Db, generation: number): Promise<void> {
  await db.delete(sshAuthority).where(eq(sshAuthority.generation, generation));
}
