import { errors, type JWTVerifyResult, jwtVerify } from 'jose';
import type { CurrentAccess } from '../core/access.js';
import { ReacherError } from '../core/errors.js';
import { line } from '../core/input.js';
import type { Log } from '../core/services.js';
import type { Admit } from './admission.js';
import type { Issuer } from './bearer.js';
import { issuerKeys, type KeySource } from './issuer-keys.js';
import { remembering } from './verified-tokens.js';

// Never a symmetric one, whose key would be public.
const ALGORITHMS = 'RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA Ed25519'.split(' ');

/** How long a token's key and its member's identity are taken on trust. The member is read on every call. */
const RECHECK_SECONDS = 60;

interface Dependencies extends KeySource {
  audiences: string[];
  scopes: readonly string[];
  admit: Admit;
  currentAccess: CurrentAccess;
  log: Log;
}

interface Verified {
  exp: number;
  client: string;
  /** Undefined when the token lacks a scope. */
  memberId: string | undefined;
}

/** A team's own authorization server, whose JWTs open /mcp in place of ours. */
export function outsideIssuer(dependencies: Dependencies): Issuer {
  const { issuer, audiences, scopes, admit, currentAccess, log } = dependencies;
  const keys = issuerKeys(dependencies);
  const checks = { issuer, audience: audiences, algorithms: ALGORITHMS, requiredClaims: ['exp', 'sub'] };

  async function verify(token: string): Promise<Verified> {
    const jwt = await jwtVerify(token, keys, checks);
    const { exp = 0, client_id, azp, cid } = jwt.payload;
    const granted = scopesOf(jwt);
    return {
      exp: Math.min(exp, Date.now() / 1000 + RECHECK_SECONDS),
      client: `${line(200).safeParse(client_id ?? azp ?? cid).data ?? 'OAuth client'} (${new URL(issuer).host})`,
      memberId: scopes.every((scope) => isGranted(scope, granted)) ? (await admit(jwt.payload)).id : undefined,
    };
  }

  const verifyOnce = remembering((token) =>
    verify(token).catch((error: unknown) => {
      const refused =
        error instanceof errors.JOSEError || (error instanceof ReacherError && error.code === 'forbidden');
      if (!refused) throw error;
      log.debug({ cause: error.message }, 'an access token was refused');
      return undefined;
    }),
  );

  return {
    url: issuer,
    scopes,
    async callerOf(token) {
      const verified = await verifyOnce(token);
      if (!verified) return undefined;
      if (!verified.memberId) return 'insufficient_scope';
      const access = await currentAccess(verified.memberId);
      return (
        access && {
          access,
          client: verified.client,
          expiresAt: verified.exp * 1000,
          premise: { revision: access.revision },
        }
      );
    },
  };
}

/**
 * Entra ID is asked for `api://app/access`, and writes `access`: the audience says whose scope it is. Its `.default`,
 * and `offline_access` anywhere, are asked for but need not show in a token.
 */
function isGranted(scope: string, granted: readonly string[]): boolean {
  const short = /^(?:\w+:\/\/.+|[\da-f-]{36})\/([^/]+)$/i.exec(scope)?.[1] ?? scope;
  return granted.includes(scope) || granted.includes(short) || short === '.default' || scope === 'offline_access';
}

/** Throws unless this is a bearer access token. Few issuers set RFC 9068's type, but no ID token has a scope. */
function scopesOf({ payload, protectedHeader }: JWTVerifyResult): string[] {
  const scope = payload.scope ?? payload.scp;
  if (scope === undefined && !/^(application\/)?at\+jwt$/i.test(protectedHeader.typ ?? '')) {
    throw new errors.JWTInvalid('not an access token: it has neither the type at+jwt nor a scope');
  }
  if (payload.cnf !== undefined) throw new errors.JWTInvalid('bound to a key, which Reacher cannot check');
  return [scope].flat().flatMap((it) => (typeof it === 'string' ? it.split(' ') : []));
}
