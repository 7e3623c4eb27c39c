import type { IncomingMessage, ServerResponse } from 'node:http';
import Provider, { type KoaContextWithOIDC } from 'oidc-provider';
import type { AuditLog } from '../core/audit.js';
import { ReacherError } from '../core/errors.js';
import { isObject } from '../core/formats/json.js';
import type { CreateLimiter, Log, Vault } from '../core/services.js';
import { newToken } from '../vault/tokens.js';
import type { VerifyAccessToken } from './access-tokens.js';
import { CLAUDE_CALLBACKS, createClientDocuments } from './client-documents.js';
import { type Consents, createConsents } from './consents.js';
import { createAdapter } from './oauth-adapter.js';
import { type OauthSettings, oauthConfiguration } from './oauth-configuration.js';
import { createOauthLimits } from './oauth-limits.js';
import { LOOPBACK_HOSTS, SCOPE } from './resource.js';
import { createGrantRevoker } from './revocation.js';

export interface AuthorizationServer {
  /** Takes the raw request, before anything has read its body. */
  handle(request: IncomingMessage, response: ServerResponse, address: string): Promise<void>;
  consents: Consents;
}

interface Dependencies extends OauthSettings {
  verifyAccessToken: VerifyAccessToken;
  vault: Vault;
  createLimiter: CreateLimiter;
  audit: AuditLog;
  companyDays: number | undefined;
  log: Log;
}

export function createAuthorizationServer(dependencies: Dependencies): AuthorizationServer {
  const { db, vault, publicUrl, verifyAccessToken, createLimiter, audit, log } = dependencies;
  const revokeGrant = createGrantRevoker(db, audit);
  const limits = createOauthLimits(db, createLimiter);
  const documents = createClientDocuments(dependencies);
  const provider = new Provider(
    publicUrl,
    oauthConfiguration({ ...dependencies, fetch: documents.fetch }, (kind) =>
      createAdapter({ db, vault, publicUrl, documents, limits, revokeGrant }, kind),
    ),
  );
  const { host, protocol } = new URL(publicUrl);
  provider.proxy = true;
  // In the form of Reacher's other tokens, by which results and the audit log are scrubbed of them.
  Object.assign(provider.RefreshToken.prototype, { generateTokenId: () => newToken('refresh') });
  provider.on('server_error', (context, err) => {
    log.error({ err }, 'the authorization server failed');
    if (!(err instanceof ReacherError && err.code === 'unavailable')) return;
    context.status = 503;
    if (isObject(context.body)) context.body = { error: 'temporarily_unavailable', error_description: err.message };
  });
  // Anyone can register a redirect, so an error before consent would be an open redirector (RFC 9700, section 4.11.2).
  provider.on('authorization.error', ({ oidc }, error) => {
    if (oidc.route === 'authorization' && !isHarmless(String(oidc.params?.redirect_uri))) error.allow_redirect = false;
  });

  provider.use(async (context: KoaContextWithOIDC, next) => {
    if (context.path === '/oauth/authorize' && context.method === 'GET') {
      // Clients that ask for no scope, or for another server's, mean the only one that there is.
      context.query = { ...context.query, scope: [context.query.scope ?? [], SCOPE].flat().join(' ').trim() };
    }
    await next();
    // The provider gives this answer only once it has authenticated the client.
    if (isObject(context.body) && context.body.error === 'unsupported_token_type') await revokeAccessToken(context);
  });

  /** The provider refuses to revoke a JWT. Ours die with their grant, so we end that (RFC 7009, section 2.1). */
  async function revokeAccessToken(context: KoaContextWithOIDC): Promise<void> {
    const claims = await verifyAccessToken(String(context.oidc.params?.token));
    if (claims && claims.client_id === context.oidc.client?.clientId) await revokeGrant(claims.grant, context);
    // An invalid token is no error (section 2.2).
    context.status = 200;
    context.body = '';
  }

  const callback = provider.callback();
  return {
    consents: createConsents({ ...dependencies, provider }),
    handle(request, response, address) {
      // The provider builds its URLs from these. They come from PUBLIC_URL, never from the client.
      request.headers['x-forwarded-host'] = host;
      request.headers['x-forwarded-proto'] = protocol.slice(0, -1);
      request.headers['x-forwarded-for'] = address;
      response.setHeader(
        'content-security-policy',
        "default-src 'none'; style-src 'self'; img-src 'self'; frame-ancestors 'none'; script-src 'self'",
      );
      response.setHeader('x-content-type-options', 'nosniff');
      return callback(request, response);
    },
  };
}

function isHarmless(redirect: string): boolean {
  const url = URL.parse(redirect);
  return CLAUDE_CALLBACKS.includes(redirect) || (url?.protocol === 'http:' && LOOPBACK_HOSTS.includes(url.hostname));
}
