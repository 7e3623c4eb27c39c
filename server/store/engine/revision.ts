import { revision } from '../schema/team.js';
import type { Db } from './db.js';

/** Runs an administrative change. Changes take turns, so a check made inside one still holds at its commit. */
export function inChange<T>(db: Db, change: (tx: Db) => Promise<T>): Promise<T> {
  return db.transaction(async (tx) => {
    await tx.select().from(revision).for('update');
    return change(tx);
  });
}

export async function isReachable(db: Db): Promise<boolean> {
  return db
    .select()
    .from(revision)
    .then(
      () => true,
      () => false,
    );
}
