import type { IncomingMessage, ServerResponse } from 'node:http';
import Provider, { type KoaContextWithOIDC } from 'oidc-provider';
import type { AuditLog } from '../core/audit.js';
import type { Log } from '../core/services.js';
import { deleteGrant } from '../store/oauth.js';
import type { VerifyAccessToken } from './access-tokens.js';
import { type Consents, createConsents } from './consents.js';
import { type OauthSettings, oauthConfiguration } from './oauth-configuration.js';
import { SCOPE } from './resource.js';

export interface AuthorizationServer {
  /** Takes the raw request, before anything has read its body. */
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  consents: Consents;
}

export const AUTHORIZATION_PATHS = [
  '/oauth/*',
  '/.well-known/oauth-authorization-server',
  '/.well-known/openid-configuration',
];

interface Dependencies extends OauthSettings {
  verifyAccessToken: VerifyAccessToken;
  audit: AuditLog;
  log: Log;
}

export function createAuthorizationServer(dependencies: Dependencies): AuthorizationServer {
  const { db, publicUrl, verifyAccessToken, audit, log } = dependencies;
  const provider = new Provider(publicUrl, oauthConfiguration(dependencies));
  const { host, protocol } = new URL(publicUrl);
  provider.proxy = true;
  provider.on('server_error', (_, err) => log.error({ err }, 'the authorization server failed'));

  provider.use(async (context: KoaContextWithOIDC, next) => {
    if (context.path === '/oauth/authorize' && context.method === 'GET') {
      // Clients that ask for no scope, or for another server's, mean the only one that there is.
      context.query = { ...context.query, scope: [context.query.scope ?? [], SCOPE].flat().join(' ').trim() };
    }
    await next();
    if (context.oidc?.route === 'revocation' && context.status === 400) await revokeAccessToken(context);
  });

  /** The provider refuses to revoke a JWT. Ours die with their grant, so we end that (RFC 7009, section 2.1). */
  async function revokeAccessToken(context: KoaContextWithOIDC): Promise<void> {
    const claims = await verifyAccessToken(String(context.oidc.params?.token));
    if (!claims || claims.client_id !== context.oidc.client?.clientId) return;
    await deleteGrant(db, claims.grant);
    context.status = 200;
    context.body = '';
  }

  const callback = provider.callback();
  return {
    consents: createConsents({ provider, db, audit }),
    handle(request, response) {
      // The provider builds its URLs from these. They come from PUBLIC_URL, never from the client.
      request.headers['x-forwarded-host'] = host;
      request.headers['x-forwarded-proto'] = protocol.slice(0, -1);
      response.setHeader(
        'content-security-policy',
        "default-src 'none'; style-src 'self'; img-src 'self'; frame-ancestors 'none'; script-src 'self'",
      );
      response.setHeader('x-content-type-options', 'nosniff');
      return callback(request, response);
    },
  };
}
