import { type SQL, sql } from 'drizzle-orm';

/** A time by the database's clock, on which all replicas agree. */
export function secondsFromNow(seconds: number): SQL {
  return sql`now() + make_interval(secs => ${seconds})`;
}
