import {
  type AdapterFactory,
  type ClientMetadata,
  type Configuration,
  errors,
  type KoaContextWithOIDC,
} from 'oidc-provider';
import { ReacherError } from '../core/errors.js';
import type { GuardedFetch } from '../core/services.js';
import type { Db } from '../store/engine/db.js';
import { memberById } from '../store/members.js';
import type { Keyring } from '../vault/keyring.js';
import { hashToken } from '../vault/tokens.js';
import { LOOPBACK_HOSTS, resourceMeant, resourcesOf, SCOPE } from './resource.js';

const HOUR = 3600;
const GRANT_SECONDS = 365 * 24 * HOUR;

const ANSWERED =
  'This request has already been answered, or has expired. If the app is not connected, connect it again';

export interface OauthSettings {
  db: Db;
  keyring: Keyring;
  publicUrl: string;
  /** Fetches clients' metadata documents and keys. */
  fetch: GuardedFetch;
  errorPage(title: string, message: string): Promise<string>;
}

export function oauthConfiguration(settings: OauthSettings, adapter: AdapterFactory): Configuration {
  const { db, keyring, publicUrl, fetch, errorPage } = settings;
  const resources = resourcesOf(publicUrl);
  const off = { enabled: false };
  return {
    adapter,
    jwks: { keys: [JSON.parse(keyring.signing.toString())] },
    cookies: { keys: [keyring.cookies.toString('base64')] },
    fetch,
    routes: {
      authorization: '/oauth/authorize',
      token: '/oauth/token',
      registration: '/oauth/register',
      revocation: '/oauth/revoke',
      jwks: '/oauth/jwks',
    },
    interactions: { url: (_, { uid }) => `/consent/${uid}` },
    responseTypes: ['code'],
    scopes: [SCOPE, 'offline_access'],
    pkce: { required: () => true },
    clientAuthMethods: ['none', 'client_secret_basic', 'client_secret_post', 'private_key_jwt'],
    clientDefaults: { id_token_signed_response_alg: 'ES256' },
    // No endpoint here takes a cookie from a script, so any origin may call them.
    clientBasedCORS: () => true,
    // Subjects are not pairwise, so a registration has no reason to make us fetch anything.
    sectorIdentifierUriValidate: () => false,
    extraClientMetadata: { properties: ['reacher'], validator: (_, _key, _value, metadata) => fitClient(metadata) },
    features: {
      devInteractions: off,
      userinfo: off,
      rpInitiatedLogout: off,
      pushedAuthorizationRequests: off,
      dPoP: off,
      registration: { enabled: true, issueRegistrationAccessToken: false },
      revocation: { enabled: true, allowedPolicy: (_, client, token) => token.clientId === client.clientId },
      clientIdMetadataDocument: { enabled: true, ack: 'draft-03' },
      resourceIndicators: {
        enabled: true,
        defaultResource: (_, _client, granted) => granted?.[0] ?? resources[0],
        useGrantedResource: () => true,
        getResourceServerInfo(_, resource) {
          const audience = resourceMeant(resources, resource);
          if (!audience) throw new errors.InvalidTarget(`the only resource here is ${resources[0]}`);
          return { audience, scope: SCOPE, accessTokenFormat: 'jwt', jwt: { sign: { alg: 'ES256' } } };
        },
      },
    },
    async findAccount(_, id) {
      const member = await memberById(db, id);
      return member && member.status !== 'disabled' ? { accountId: id, claims: () => ({ sub: id }) } : undefined;
    },
    extraTokenClaims: (_, token) => ('grantId' in token ? { grant: hashToken(token.grantId) } : undefined),
    issueRefreshToken: (_, client) => client.grantTypeAllowed('refresh_token'),
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    ttl: {
      AccessToken: HOUR,
      IdToken: HOUR,
      AuthorizationCode: 120,
      RefreshToken: 90 * 24 * HOUR,
      Grant: GRANT_SECONDS,
      Interaction: HOUR,
      Session: 60,
    },
    async renderError(context, { error, error_description }, thrown) {
      // An error that the provider meant to redirect comes with a 303.
      context.status = Math.max(context.status, 400);
      context.type = 'html';
      const why = thrown.cause instanceof ReacherError ? unreadable(thrown.cause) : (error_description ?? error);
      // A second click on Allow ends here once the first has reached the app, which must not get its code twice.
      context.body = await (thrown instanceof errors.SessionNotFound
        ? errorPage('Go back to the app', ANSWERED)
        : errorPage('This app cannot connect', why));
    },
  };
}

/** Only what the document's host answered is told: why Reacher did not dial it would describe our network. */
function unreadable({ code, message }: ReacherError): string {
  const answer = code === 'bad_reply' || code === 'not_found' ? `: ${message}` : '';
  return `Reacher cannot read the document that describes this app${answer}. An admin can see more in the server's log`;
}

/**
 * There is one scope and one resource, so a token gives what was granted, however the client names them again. The
 * Rust SDK, for one, refreshes with the `offline_access` that it asked for, which OpenID Connect drops from the grant.
 */
export function fitTokenRequest(request: KoaContextWithOIDC | undefined, publicUrl: string): void {
  const params = request?.oidc.route === 'token' ? request.oidc.params : undefined;
  if (!params) return;
  params.scope = undefined;
  if (resourceMeant(resourcesOf(publicUrl), String(params.resource))) params.resource = undefined;
}

/** Takes MCP clients as they describe themselves, where the difference does not matter to us. */
function fitClient(metadata: ClientMetadata): void {
  const { redirect_uris: redirects, grant_types: grants } = metadata;
  if (Array.isArray(redirects)) {
    const urls = redirects.flatMap((uri) => URL.parse(String(uri)) ?? []);
    if (urls.some(({ protocol, hostname }) => protocol === 'http:' && !LOOPBACK_HOSTS.includes(hostname))) {
      throw new errors.InvalidClientMetadata('redirect_uris must use https, or http on loopback');
    }
    // Only a native client may use a custom scheme, or any port on loopback (RFC 8252, section 7).
    if (urls.some(({ protocol }) => protocol !== 'https:')) metadata.application_type = 'native';
  }
  if (Array.isArray(grants)) {
    metadata.grant_types = grants.filter((grant) => grant === 'authorization_code' || grant === 'refresh_token');
  }
  delete metadata.scope;
}
