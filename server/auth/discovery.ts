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
  if (error instanceof oidc.ClientError && error.cause instanceof Response) {
    return error.cause.ok ? 'it answered with a page, not JSON' : `it answered ${error.cause.status}`;
  }
  const inner = error instanceof Error && !(error instanceof ReacherError) ? error.cause : undefined;
  return inner instanceof Error ? causeOf(inner) : messageOf(error);
}

/** The next step after each `causeOf`, where trying again cannot help. */
const FIXES: [RegExp, string][] = [
  [/access_denied|consent_required/, 'If you did not decline, ask an admin to assign you to Reacher at the provider.'],
  [
    /invalid_client|unauthorized_client|client ID or secret/,
    'An admin should check REACHER_OIDC_CLIENT_ID, REACHER_OIDC_CLIENT_AUTH and REACHER_OIDC_CLIENT_SECRET, which may have expired.',
  ],
  [/invalid_scope/, 'An admin should check REACHER_OIDC_SCOPES.'],
  [
    /answered (404|30\d|with a page)|issuer|"iss"/,
    "An admin should set REACHER_OIDC_ISSUER to exactly the provider's issuer.",
  ],
  [/"(exp|nbf|iat)"/, "An admin should check the server's clock."],
  [/^TLS with/, "If the provider's certificate is from a private authority, an admin should set REACHER_CA_FILE."],
  [/a private address/, "An admin should have the provider serve every endpoint at its issuer's origin."],
];

export function fixFor(cause: string): string | undefined {
  return FIXES.find(([pattern]) => pattern.test(cause))?.[1];
}
