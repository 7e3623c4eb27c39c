import { createAuditWriter } from '../../../server/store/audit/writer.ts';
import { migrate } from '../../../server/store/engine/migrate.ts';
import { openPostgres } from '../../../server/store/engine/postgres.ts';
import { openKeyring } from '../../../server/vault/keyring.ts';
import { createDatabase, MIGRATED, sql } from '../../support/postgres.ts';

export const DAY = 86_400_000;
export const quiet = { debug() {}, info() {}, warn() {}, error() {} };

/** A store with no server on it. */
export async function openStore(url = undefined) {
  const own = url ?? (await createDatabase(process.env.TEST_POSTGRES_URL, MIGRATED));
  const store = await openPostgres({ url: own, poolSize: 10, timeoutMs: 600_000, log: quiet });
  await migrate(store.db);
  return { ...store, url: own };
}

/** Runs SQL as someone who owns the database, past its triggers. */
export function tamper(url, text) {
  return sql(url, `set session_replication_role = replica; ${text}`);
}

/** A writer on a server's database, with its key: a replica that can date its rows. */
export async function writerBeside({ env }) {
  const store = await openStore(env.DATABASE_URL);
  const wrapped = await sql(env.DATABASE_URL, 'select name, wrapped from keys');
  const key = openKeyring(Buffer.from(env.REACHER_MASTER_KEY, 'base64'), wrapped).audit;
  return { ...createAuditWriter(store.db, key), close: store.close };
}
