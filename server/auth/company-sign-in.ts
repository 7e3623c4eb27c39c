import * as oidc from 'openid-client';
import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import type { CreateLimiter, GuardedFetch, Log, Vault } from '../core/services.js';
import { hasIdentityAt } from '../store/identities.js';
import type { Admit } from './admission.js';
import { type Claims, claimAt } from './claims.js';
import { causeOf, discover, fixFor } from './discovery.js';
import { openCookie, sealCookie } from './sealed-cookie.js';
import type { Proof } from './sessions.js';

const BINDING = ['company-sign-in'];
/** What fits in a cookie beside the rest. */
const MAX_NEXT_LENGTH = 1200;

const attemptSchema = z.object({ state: z.string(), nonce: z.string(), verifier: z.string(), next: z.string() });
type Attempt = z.infer<typeof attemptSchema>;

/** Sign-in through an OpenID Connect provider. */
export interface CompanySignIn {
  /** What people call the provider. */
  name: string;
  /** Where to send the browser, and the cookie that it must come back with. */
  begin(next: string, address: string): Promise<{ url: string; cookie: string }>;
  finish(query: string, cookie: string | undefined, address: string): Promise<Proof>;
  /** Where the person who holds this cookie was going, whether or not the sign-in works. */
  nextOf(cookie: string | undefined): string;
}

interface Dependencies {
  name: string;
  issuer: string;
  client: { id: string; secret: string | undefined; auth: 'post' | 'basic' };
  scopes: readonly string[];
  groupsClaim: string | undefined;
  redirectUri: string;
  fetch: GuardedFetch;
  admit: Admit;
  vault: Vault;
  createLimiter: CreateLimiter;
  log: Log;
}

export function createCompanySignIn(dependencies: Dependencies): CompanySignIn {
  const { name, client, scopes, groupsClaim, redirectUri, admit, vault, createLimiter, log } = dependencies;
  const steps = createLimiter({ name: 'signin-company', what: 'sign-in steps', points: 240, seconds: 60 });
  const withSecret = client.auth === 'basic' ? oidc.ClientSecretBasic : oidc.ClientSecretPost;
  const authentication = client.secret === undefined ? oidc.None() : withSecret(client.secret);

  /** Reads the provider's configuration and keys afresh, so that a rotation never fails a sign-in. */
  async function withProvider<T>(address: string, use: (provider: oidc.Configuration) => T | Promise<T>): Promise<T> {
    await steps.take(address);
    try {
      return await use(await discover(dependencies, client.id, authentication));
    } catch (error) {
      const cause = causeOf(error);
      log.warn({ issuer: dependencies.issuer, cause }, 'company sign-in failed');
      const declined = error instanceof oidc.AuthorizationResponseError;
      throw new ReacherError(declined ? 'unauthenticated' : 'unavailable', `Sign-in with ${name} failed: ${cause}`, {
        hint: fixFor(cause) ?? 'Try again. If it lasts, tell an admin.',
      });
    }
  }

  async function claimsFrom(provider: oidc.Configuration, query: string, attempt: Attempt): Promise<Claims> {
    const tokens = await oidc.authorizationCodeGrant(provider, new URL(redirectUri + query), {
      expectedState: attempt.state,
      expectedNonce: attempt.nonce,
      pkceCodeVerifier: attempt.verifier,
    });
    const claims = tokens.claims();
    if (!claims) throw new Error('it sent no ID token');
    const hasEmail = claims.email !== undefined && (claims.email_verified ?? claims.xms_edov) !== undefined;
    const hasGroups = groupsClaim === undefined || claimAt(claims, groupsClaim) !== undefined;
    if ((hasEmail && hasGroups) || !provider.serverMetadata().userinfo_endpoint) return claims;
    // A provider may keep these for UserInfo (OpenID Connect Core, section 5.4).
    const info = await oidc.fetchUserInfo(provider, tokens.access_token, claims.sub);
    // An address and the word that it is verified must come from one place.
    const { email, email_verified, xms_edov } = hasEmail ? claims : info;
    return { ...info, ...claims, email, email_verified, xms_edov };
  }

  const attemptIn = (cookie: string | undefined): Attempt | undefined =>
    attemptSchema.safeParse(JSON.parse(openCookie(vault, cookie, BINDING) ?? 'null')).data;

  return {
    name,
    nextOf: (cookie) => attemptIn(cookie)?.next ?? '/',
    async begin(next, address) {
      const attempt: Attempt = {
        state: oidc.randomState(),
        nonce: oidc.randomNonce(),
        verifier: oidc.randomPKCECodeVerifier(),
        next: next.length > MAX_NEXT_LENGTH ? '/' : next,
      };
      const request = {
        redirect_uri: redirectUri,
        scope: [...new Set(['openid', 'email', ...scopes])].join(' '),
        state: attempt.state,
        nonce: attempt.nonce,
        code_challenge: await oidc.calculatePKCECodeChallenge(attempt.verifier),
        code_challenge_method: 'S256',
      };
      const url = await withProvider(address, (provider) => oidc.buildAuthorizationUrl(provider, request));
      return { url: url.href, cookie: sealCookie(vault, JSON.stringify(attempt), BINDING) };
    },
    async finish(query, cookie, address) {
      const attempt = attemptIn(cookie);
      if (!attempt || new URLSearchParams(query).get('state') !== attempt.state) {
        throw new ReacherError('unauthenticated', 'This sign-in has expired, or began in another window', {
          hint: 'Start again here.',
        });
      }
      const claims = await withProvider(address, (provider) => claimsFrom(provider, query, attempt));
      const member = await admit(claims, address);
      return { member, how: 'sso', holds: (tx) => hasIdentityAt(tx, String(claims.iss), member.id) };
    },
  };
}
