import pg from 'pg';
import { systemCode } from '../../core/errors.js';
import type { Log } from '../../core/services.js';
import type { Store } from './db.js';
import { findConnection } from './postgres-connect.js';
import { watchDisk } from './postgres-disk.js';
import { databaseOn } from './postgres-session.js';
import type { TlsDefaults } from './postgres-tls.js';

const SESSION_SETTINGS = [
  // These make the server let go of what we have abandoned: the locks of a replica that vanished, and a statement that we
  // stopped waiting for.
  "set idle_in_transaction_session_timeout = '60s'",
  "set client_connection_check_interval = '1s'",
  // A search of a large log looks costly to the planner, and compiling it takes far longer than running it.
  'set jit = off',
];

interface Options {
  url: string;
  tls?: TlsDefaults;
  poolSize: number;
  /** For one statement. Without it, a network that went silent would hold each connection for many minutes. */
  timeoutMs: number;
  log: Log;
}

export async function openPostgres({ url, tls = {}, poolSize, timeoutMs, log }: Options): Promise<Store> {
  const { connection, direct } = await findConnection(url, tls);
  if (typeof connection.ssl === 'object' && connection.ssl.rejectUnauthorized === false) {
    log.warn({}, "The database's certificate is not checked. Add sslrootcert=FILE, with its CA, to DATABASE_URL");
  }
  if (!direct) log.info({}, 'DATABASE_URL leads to a pooler, so statements are not prepared');

  function openPool(options: pg.PoolConfig): pg.Pool {
    const pool = new pg.Pool({ ...connection, ...options });
    // Without these listeners a dropped connection, idle or in a transaction, would end the process.
    pool.on('error', (err) => log.warn({ err }, 'lost an idle database connection'));
    pool.on('connect', (client) => client.on('error', () => {}));
    return pool;
  }

  const usual = openPool({ max: poolSize, query_timeout: timeoutMs, onConnect: direct ? configure : undefined });
  const patient = openPool({ max: 1, maxUses: 1 });
  const disk = watchDisk(log);
  const db = databaseOn(usual, direct, disk.saw);
  return {
    db,
    patientDb: databaseOn(patient, direct, disk.saw),
    engine: 'postgres',
    takesWrites: () => disk.takesWrites(db),
    async close() {
      await Promise.all([usual.end(), patient.end()]);
    },
  };
}

async function configure(client: pg.ClientBase): Promise<void> {
  for (const setting of SESSION_SETTINGS) {
    await client.query(setting).catch((error: unknown) => {
      // Postgres on Windows cannot check on a client, and answers invalid_parameter_value.
      if (systemCode(error) !== '22023') throw error;
    });
  }
}
