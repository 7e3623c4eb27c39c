import { createRemoteJWKSet, customFetch, errors, type JWTVerifyGetKey } from 'jose';
import type { GuardedFetch } from '../core/services.js';
import { causeOf, discover } from './discovery.js';

/** The least time between two fetches: anyone can send a token that names an unknown key. */
const COOLDOWN_MS = 5000;
const MAX_AGE_MS = 5 * 60_000;

export interface KeySource {
  issuer: string;
  /** For an issuer that has no OpenID configuration. */
  jwksUrl: string | undefined;
  fetch: GuardedFetch;
}

/** An issuer's signing keys. When they cannot be read, the error is no JOSEError: the token may well be good. */
export function issuerKeys(source: KeySource): JWTVerifyGetKey {
  let located: Promise<JWTVerifyGetKey> | undefined;
  let failure: { error: Error; until: number } | undefined;

  async function locate(): Promise<JWTVerifyGetKey> {
    const url = new URL(source.jwksUrl ?? (await publishedUrl(source)));
    if (url.protocol !== 'https:' && source.issuer.startsWith('https:')) throw new Error(`${url} is not https`);
    return createRemoteJWKSet(url, {
      [customFetch]: (target, options) => spaced(() => source.fetch(target, options).then(succeeded)),
      cooldownDuration: COOLDOWN_MS,
      cacheMaxAge: MAX_AGE_MS,
    });
  }

  /** After a failure, the issuer is left alone for a while. */
  async function spaced<T>(ask: () => Promise<T>): Promise<T> {
    if (failure && Date.now() < failure.until) throw failure.error;
    return ask().catch((cause: unknown) => {
      const error = new Error(`The keys of ${source.issuer} cannot be read: ${causeOf(cause)}`);
      failure = { error, until: Date.now() + COOLDOWN_MS };
      throw error;
    });
  }

  return async (header, token) => {
    located ??= spaced(locate).catch((error: unknown) => {
      located = undefined;
      throw error;
    });
    try {
      return await (await located)(header, token);
    } catch (error) {
      const aboutToken = error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys;
      if (aboutToken || !(error instanceof errors.JOSEError)) throw error;
      throw new Error(`The keys of ${source.issuer} cannot be read: ${error.message}`);
    }
  };
}

async function publishedUrl(source: KeySource): Promise<string> {
  const { issuer, jwks_uri } = (await discover(source, 'reacher')).serverMetadata();
  // Clients and tokens compare the name exactly, trailing slash included.
  if (issuer !== source.issuer) throw new Error(`it calls itself ${issuer}, so set REACHER_OAUTH_ISSUER to that`);
  if (!jwks_uri) throw new Error('it publishes no jwks_uri, so set REACHER_OAUTH_JWKS_URL');
  return jwks_uri;
}

function succeeded(response: Response): Response {
  if (!response.ok) throw new Error(`it answered ${response.status}`);
  return response;
}
