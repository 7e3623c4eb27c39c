import pg from 'pg';
import { messageOf, ReacherError, systemCode } from '../../core/errors.js';
import type { Log } from '../../core/services.js';
import { only, type Store } from './db.js';
import { databaseOn } from './postgres-session.js';

const CONNECT_MS = 5_000;

const SESSION_SETTINGS = [
  // So that the server lets go of what we have abandoned: the locks of a replica that vanished, and a statement that we
  // stopped waiting for.
  "set idle_in_transaction_session_timeout = '60s'",
  "set client_connection_check_interval = '1s'",
  // A search of a large log looks costly to the planner, and compiling it takes far longer than running it.
  'set jit = off',
];

interface Options {
  url: string;
  poolSize: number;
  /** For one statement. Without it, a network that went silent would hold each connection for many minutes. */
  timeoutMs: number;
  log: Log;
}

export async function openPostgres({ url, poolSize, timeoutMs, log }: Options): Promise<Store> {
  const connection = { connectionString: url, connectionTimeoutMillis: CONNECT_MS, keepAlive: true };
  const direct = await isDirect(connection).catch((cause: unknown) => {
    const why = messageOf(cause) || systemCode(cause);
    throw new ReacherError('invalid_setting', `Cannot connect to the Postgres of DATABASE_URL: ${why}`);
  });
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
  return {
    db: databaseOn(usual, direct),
    patientDb: databaseOn(patient, direct),
    engine: 'postgres',
    async close() {
      await Promise.all([usual.end(), patient.end()]);
    },
  };
}

/** A pooler takes cancel requests itself, so the process id in its greeting is not that of any server process. */
async function isDirect(connection: pg.ClientConfig): Promise<boolean> {
  const client = new pg.Client({ ...connection, query_timeout: CONNECT_MS }).on('error', () => {});
  try {
    await client.connect();
    const { pid } = only((await client.query<{ pid: number }>('select pg_backend_pid() as pid')).rows);
    return 'processID' in client && client.processID === pid;
  } finally {
    await client.end();
  }
}

async function configure(client: pg.ClientBase): Promise<void> {
  for (const setting of SESSION_SETTINGS) {
    await client.query(setting).catch((error: unknown) => {
      // Postgres on Windows cannot check on a client, and answers invalid_parameter_value.
      if (systemCode(error) !== '22023') throw error;
    });
  }
}
