import { eq } from 'drizzle-orm';
import type { Db } from './engine/db.js';
import { inChange } from './engine/revision.js';
import { keys } from './schema/keys.js';

type Key = typeof keys.$inferSelect;

export function storedKeys(db: Db): Promise<Key[]> {
  return db.select().from(keys);
}

/** The wrapped keys. Of replicas that start together on a new database, one generates them. */
export function ensureKeys(db: Db, generate: () => Key[]): Promise<Key[]> {
  return inChange(db, async (tx) => {
    const stored = await storedKeys(tx);
    return stored.length > 0 ? stored : tx.insert(keys).values(generate()).returning();
  });
}

export async function replaceKeys(db: Db, rewrapped: readonly Key[]): Promise<void> {
  for (const { name, wrapped } of rewrapped) await db.update(keys).set({ wrapped }).where(eq(keys.name, name));
}
