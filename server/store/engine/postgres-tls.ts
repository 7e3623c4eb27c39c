import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import { messageOf, ReacherError } from '../../core/errors.js';

type Tls = ConnectionOptions | false;

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
/** What node-postgres takes besides, in `sslmode` or `ssl`. */
const SYNONYMS = new Map(
  Object.entries({ true: 'verify-full', 1: 'verify-full', false: 'disable', 0: 'disable', 'no-verify': 'require' }),
);
const PARAMETERS = ['ssl', 'sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'uselibpqcompat'];

export interface TlsDefaults {
  /** PGSSLMODE. */
  mode?: string;
  /** The authorities that every outbound connection trusts, where they are not Node's own. */
  authorities?: string[];
}

/**
 * Reads a URL's TLS parameters as libpq does (PostgreSQL manual, "SSL Support"), which pg does not. Returns the URL
 * without them, and the ways to connect that they allow, safest first.
 */
export function tlsOf(url: string, defaults: TlsDefaults): { connectionString: string; ways: Tls[] } {
  const [base = url, ...query] = url.split('?');
  const given = new URLSearchParams(query.join('?'));
  const rest = new URLSearchParams([...given].filter(([name]) => !PARAMETERS.includes(name)));
  const isSocket = given.get('host')?.startsWith('/') || /(\/\/|@)%2f/i.test(base);
  return {
    connectionString: rest.size > 0 ? `${base}?${rest}` : base,
    ways: isSocket ? [false] : waysOf(given, defaults),
  };
}

function waysOf(given: URLSearchParams, defaults: TlsDefaults): Tls[] {
  const root = given.get('sslrootcert');
  const written = (given.get('sslmode') ?? given.get('ssl') ?? defaults.mode)?.toLowerCase();
  const mode = written ? (SYNONYMS.get(written) ?? written) : root ? 'verify-full' : 'prefer';
  if (!MODES.includes(mode)) throw invalid(`sslmode is one of ${MODES.join(', ')}`);
  if (mode === 'disable') return [false];

  const own = { cert: fileOf(given, 'sslcert'), key: fileOf(given, 'sslkey') };
  const ca = root === 'system' ? undefined : fileOf(given, 'sslrootcert');
  if (ca) return [{ ...own, ca, ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }) }];

  // Anyone can have a certificate from a public authority, so against those the name is always checked.
  const verified = { ...own, ca: defaults.authorities };
  // Channel binding is what keeps an impostor out under `require`, and pg cannot insist on it.
  if (root || mode.startsWith('verify') || given.get('channel_binding') === 'require') return [verified];
  const unverified = { ...own, rejectUnauthorized: false };
  return mode === 'require' ? [verified, unverified] : [verified, unverified, false];
}

function fileOf(given: URLSearchParams, name: string): string | undefined {
  const path = given.get(name);
  try {
    return path ? readFileSync(path, 'utf8') : undefined;
  } catch (cause) {
    throw invalid(`the file in ${name} cannot be read: ${messageOf(cause)}`);
  }
}

function invalid(why: string): ReacherError {
  return new ReacherError('invalid_setting', `DATABASE_URL: ${why}`);
}
