import type { Db } from './db.js';
import { inChange } from './revision.js';
import { keys } from './schema/keys.js';

type Key = typeof keys.$inferSelect;

/** The wrapped keys. Of replicas that start together on a new database, one generates them. */
export function ensureKeys(db: Db, generate: () => Key[]): Promise<Key[]> {
  return inChange(db, async (tx) => {
    const stored = await tx.select().from(keys);
    return stored.length > 0 ? stored : tx.insert(keys).values(generate()).returning();
  });
}
