import pg from 'pg';
import { messageOf, ReacherError, systemCode } from '../../core/errors.js';
import { only } from './db.js';
import { type TlsDefaults, tlsOf } from './postgres-tls.js';

const CONNECT_MS = 5_000;

const UNTRUSTED = /CERT|SIGNATURE|ISSUER/;
const NO_TLS = /does not support SSL/;
/** The handshake fails, or pg_hba.conf admits only connections without TLS. */
const TLS_REFUSED = /^(ERR_SSL|EPROTO|28000 .*pg_hba)/;

/** The next step after each kind of failure, which is known by its code or else its message. */
const HINTS: [RegExp, string][] = [
  [
    /ALTNAME/,
    'Write the host in DATABASE_URL as its certificate does, or use sslmode=verify-ca with sslrootcert=FILE.',
  ],
  [/CERT_HAS_EXPIRED/, "Renew the database's certificate, or correct this machine's clock."],
  [UNTRUSTED, "Download your provider's CA certificate, and add sslrootcert=FILE to DATABASE_URL."],
  [NO_TLS, 'Turn TLS on in Postgres or, on a network that you trust, write sslmode=disable in DATABASE_URL.'],
  [/INVALID_URL|URI malformed/, 'In the password in DATABASE_URL, write # as %23, / as %2F, ? as %3F and % as %25.'],
  [/^28P01|SASL/, 'Check the user and password in DATABASE_URL.'],
  [/^28000/, "Check the user and sslmode in DATABASE_URL, and that the database's pg_hba.conf admits this server."],
  [/^3D000/, 'Create that database, or correct its name at the end of DATABASE_URL.'],
  [/^53300/, 'Lower DATABASE_POOL_SIZE, raise max_connections, or use a pooler.'],
  [/^57P03/, 'Postgres is starting or stopping. Try again shortly.'],
  [/^(ENOTFOUND|EAI_AGAIN)/, 'Check the spelling of the host in DATABASE_URL.'],
  [/^ENETUNREACH/, 'No route leads there. If the host has only an IPv6 address, put its IPv4 pooler in DATABASE_URL.'],
  [/^ECONNREFUSED/, 'Check that Postgres is up, and the host and port in DATABASE_URL.'],
  [
    /timeout|ETIMEDOUT/,
    "Check the host and port in DATABASE_URL, and that the database's firewall admits this server.",
  ],
];

/** Finds the safest way to connect that the URL allows and the server takes. Every later connection keeps to it. */
export async function findConnection(
  url: string,
  defaults: TlsDefaults,
): Promise<{ connection: pg.ClientConfig; direct: boolean }> {
  const { connectionString, ways } = tlsOf(url, defaults);
  let failure: unknown;
  for (const ssl of ways) {
    const connection = { connectionString, ssl, connectionTimeoutMillis: CONNECT_MS, keepAlive: true };
    try {
      return { connection, direct: await isDirect(connection) };
    } catch (error) {
      failure = error;
      const said = describe(error);
      if (![UNTRUSTED, NO_TLS, TLS_REFUSED].some((pattern) => pattern.test(said))) break;
    }
  }
  const why = messageOf(failure) || systemCode(failure);
  throw new ReacherError('invalid_setting', `Cannot connect to the Postgres of DATABASE_URL: ${why}`, {
    hint: HINTS.find(([pattern]) => pattern.test(describe(failure)))?.[1],
  });
}

function describe(error: unknown): string {
  return `${systemCode(error) ?? ''} ${messageOf(error)}`;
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
