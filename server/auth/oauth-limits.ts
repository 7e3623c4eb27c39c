import { errors, type KoaContextWithOIDC } from 'oidc-provider';
import { ReacherError } from '../core/errors.js';
import type { CreateLimiter, Limiter } from '../core/services.js';
import type { Db } from '../store/engine/db.js';
import { findOauth } from '../store/oauth.js';
import { hashToken } from '../vault/tokens.js';

/** What the provider stores for someone who has proved nothing. */
const STRANGERS_KINDS = ['Client', 'Interaction', 'ReplayDetection'];
const STRANGERS_BYTES = 8 * 1024;

/** Of each kind. Past it old rows make room, since refusing new ones would let a flood lock the team out. */
export const STRANGERS_ROWS = 2000;

type Request = KoaContextWithOIDC | undefined;

/** The provider reads a request's body itself, so these are called from its adapter, where the body is known. */
export interface OauthLimits {
  /** Every request but a registration starts by finding its client, which may mean fetching a document. */
  beforeClient(request: Request): Promise<void>;
  /** Returns the writer's address if the row is a stranger's. */
  beforeWrite(request: Request, kind: string, text: string): Promise<string | undefined>;
}

export function createOauthLimits(db: Db, createLimiter: CreateLimiter): OauthLimits {
  const perMinute = (name: string, what: string, points: number): Limiter =>
    createLimiter({ name: `oauth-${name}`, what, points, seconds: 60 });
  const registrations = perMinute('register', 'registrations', 120);
  const authorizations = perMinute('authorize', 'authorization requests', 300);
  const guesses = perMinute('guess', 'requests without a valid code or refresh token', 120);
  const renewals = perMinute('grant', 'token requests for one grant', 60);

  async function grantHeldBy({ oidc: { route, params = {} } }: KoaContextWithOIDC): Promise<string | undefined> {
    const redeems = route === 'token' && params.grant_type === 'authorization_code';
    const secret = redeems ? params.code : route === 'token' ? params.refresh_token : params.token;
    if (typeof secret !== 'string') return undefined;
    const row = await findOauth(db, redeems ? 'AuthorizationCode' : 'RefreshToken', hashToken(secret));
    return row?.grantHash ?? undefined;
  }

  return {
    async beforeClient(request) {
      if (!request) return;
      const { route } = request.oidc;
      if (route === 'authorization') await take(request, authorizations, request.ip);
      if (route !== 'token' && route !== 'revocation') return;
      // All of Claude.ai comes from a few addresses, so whoever holds a real token is not counted by address.
      const grant = await grantHeldBy(request);
      if (!grant) await take(request, guesses, request.ip);
      else if (route === 'token') await take(request, renewals, grant);
    },
    async beforeWrite(request, kind, text) {
      // Without a request of the provider's own, the writer is the consent page, and so a member.
      if (!request || !STRANGERS_KINDS.includes(kind)) return undefined;
      if (kind === 'Client') await take(request, registrations, request.ip);
      if (Buffer.byteLength(text) <= STRANGERS_BYTES) return request.ip;
      const TooLarge = kind === 'Client' ? errors.InvalidClientMetadata : errors.InvalidRequest;
      throw new TooLarge('the request is larger than 8 KiB');
    },
  };
}

async function take(request: KoaContextWithOIDC, limiter: Limiter, key: string): Promise<void> {
  await limiter.take(key).catch((error: unknown) => {
    if (!(error instanceof ReacherError) || error.code !== 'rate_limited') throw error;
    request.set('retry-after', String(error.fields.retry_after));
    const refusal = new errors.TemporarilyUnavailable(`${error.message}. ${error.hint}`);
    throw Object.assign(refusal, { status: 429, statusCode: 429, allow_redirect: false });
  });
}
