import * as oidc from 'openid-client';
import { messageOf, ReacherError } from '../core/errors.js';
import type { GuardedFetch } from '../core/services.js';

/** Reads an issuer's OpenID configuration. Every request made with the result goes through `fetch`. */
export function discover(
  { issuer, fetch }: { issuer: string; fetch: GuardedFetch },
  clientId: string,
  authentication?: oidc.ClientAuth,
): Promise<oidc.Configuration> {
  const url = new URL(issuer);
  return oidc.discovery(url, clientId, undefined, authentication, {
    [oidc.customFetch]: (target, { method, headers, body, signal }) => fetch(target, { method, headers, body, signal }),
    // The settings take plain http on loopback only.
    execute: [oidc.enableNonRepudiationChecks, ...(url.protocol === 'http:' ? [oidc.allowInsecureRequests] : [])],
  });
}

/** Why an exchange with an issuer failed, in words that hold no token. */
export function causeOf(error: unknown): string {
  if (error instanceof oidc.ResponseBodyError || error instanceof oidc.AuthorizationResponseError) {
    return `it answered ${error.error.replace(/[^\w.-]/g, '').slice(0, 60)}`;
  }
  if (error instanceof oidc.WWWAuthenticateChallengeError) return "it refused Reacher's client ID or secret";
  const inner = error instanceof Error && !(error instanceof ReacherError) ? error.cause : undefined;
  return inner instanceof Error ? causeOf(inner) : messageOf(error);
}
