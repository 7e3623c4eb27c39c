import { revision } from '../schema/team.js';
import type { Db, Store } from './db.js';

/** Runs an administrative change. Changes take turns, so a check made inside one still holds at its commit. */
export function inChange<T>(db: Db, change: (tx: Db) => Promise<T>): Promise<T> {
  return db.transaction(async (tx) => {
    await tx.select().from(revision).for('update');
    return change(tx);
  });
}

export async function isHealthy({ db, takesWrites }: Store): Promise<boolean> {
  return db
    .select()
    .from(revision)
    .then(takesWrites, () => false);
}
