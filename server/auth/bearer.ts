import type { Caller } from '../core/access.js';
import type { AccessReader } from '../store/access.js';
import { hashToken, sameSecret } from '../vault/tokens.js';
import type { VerifyAccessToken } from './access-tokens.js';
import { rememberCallers } from './remembered-callers.js';
import { SCOPE } from './resource.js';

/** RFC 6750, section 3.1. A request without a token gets a challenge with no error code. */
export type Rejection = 'no_token' | 'invalid_token' | 'insufficient_scope';

/** The one authorization server whose access tokens open /mcp. */
export interface Issuer {
  url: string;
  scopes: readonly string[];
  callerOf(token: string): Promise<Caller | 'insufficient_scope' | undefined>;
}

/** Who may use /mcp, and where a client signs in. */
export interface ResourceServer {
  issuer: string;
  scopes: readonly string[];
  authenticate(authorization: string | undefined): Promise<Caller | Rejection>;
  /** The caller as they were last authenticated, which may be out of date. It does not ask the store. */
  recall(authorization: string | undefined): Caller | undefined;
}

export function bearerOf(authorization: string | undefined): string | undefined {
  return /^\s*bearer\s+(\S+)\s*$/i.exec(authorization ?? '')?.[1];
}

export function ownIssuer(publicUrl: string, access: AccessReader, verify: VerifyAccessToken): Issuer {
  return {
    url: publicUrl,
    scopes: [SCOPE],
    async callerOf(token) {
      const claims = await verify(token);
      if (!claims) return undefined;
      if (!claims.scope.split(' ').includes(SCOPE)) return 'insufficient_scope';
      // A JWT outlives its revocation, so its grant is looked up on every call.
      const caller = await access.byGrant(claims.grant);
      return caller?.access.member.id === claims.sub ? { ...caller, expiresAt: claims.exp * 1000 } : undefined;
    },
  };
}

interface Dependencies {
  issuer: Issuer;
  access: AccessReader;
  ownerId: string;
  mcpSecret: string | undefined;
}

export function createResourceServer({ issuer, access, ownerId, mcpSecret }: Dependencies): ResourceServer {
  const remembered = rememberCallers();

  async function callerOf(token: string): Promise<Caller | 'insufficient_scope' | undefined> {
    if (mcpSecret && sameSecret(token, mcpSecret)) {
      const owner = await access.byMember(ownerId);
      return owner && { access: owner, client: 'MCP_SECRET', premise: { revision: owner.revision } };
    }
    return token.startsWith('rch_') ? access.byToken(hashToken(token)) : issuer.callerOf(token);
  }

  return {
    issuer: issuer.url,
    scopes: issuer.scopes,
    async authenticate(authorization) {
      const token = bearerOf(authorization);
      if (!token) return 'no_token';
      const caller = (await callerOf(token)) ?? 'invalid_token';
      remembered.keep(token, typeof caller === 'string' ? undefined : caller);
      return caller;
    },
    recall(authorization) {
      const token = bearerOf(authorization);
      return token ? remembered.recall(token) : undefined;
    },
  };
}
