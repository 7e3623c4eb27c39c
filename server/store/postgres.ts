import { drizzle } from 'drizzle-orm/node-postgres';
import pg from 'pg';
import { messageOf, ReacherError, systemCode } from '../core/errors.js';
import type { Log } from '../core/services.js';
import type { Store } from './db.js';

export async function openPostgres({
  url,
  poolSize,
  log,
}: {
  url: string;
  poolSize: number;
  log: Log;
}): Promise<Store> {
  const pool = new pg.Pool({ connectionString: url, max: poolSize, connectionTimeoutMillis: 5_000, keepAlive: true });
  // Without these listeners a dropped connection, idle or in a transaction, would end the process.
  pool.on('error', (err) => log.warn({ err }, 'lost an idle database connection'));
  pool.on('connect', (client) => client.on('error', () => {}));
  try {
    await pool.query('select 1');
  } catch (cause) {
    await pool.end();
    const why = messageOf(cause) || systemCode(cause);
    throw new ReacherError('invalid_setting', `Cannot connect to the Postgres of DATABASE_URL: ${why}`);
  }
  return { db: drizzle(pool), engine: 'postgres', close: () => pool.end() };
}
