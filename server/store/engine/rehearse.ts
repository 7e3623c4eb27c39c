import { sql } from 'drizzle-orm';
import type { Db } from './db.js';

/** Inside a transaction: does the work for its result, and undoes what it wrote. */
export async function rehearse<T>(tx: Db, work: () => Promise<T>): Promise<T> {
  await tx.execute(sql`savepoint rehearsal`);
  const result = await work();
  await tx.execute(sql`rollback to savepoint rehearsal`);
  return result;
}
