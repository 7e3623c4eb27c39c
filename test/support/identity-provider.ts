import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { SignJWT } from 'jose';
import Provider from 'oidc-provider';
import { createVisitor } from './visitor.ts';

export const CLIENT = { id: 'reacher', secret: 'the-client-secret-of-reacher' };

function newKey() {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return { privateKey, jwk: { ...privateKey.export({ format: 'jwk' }), kid: randomUUID() } };
}

/** A company's OpenID provider and authorization server: a real oidc-provider that signs in whoever `as` names. */
export async function startIdentityProvider() {
  const accounts = new Map();
  let [key, provider, current, redirectUri] = [newKey()];
  const server = createServer(async (request, response) => {
    idp.paths.push(request.url);
    if (idp.down) return response.writeHead(503).end();
    if (!request.url.startsWith('/interaction/')) return provider.callback()(request, response);
    if (!current) return provider.interactionFinished(request, response, { error: 'access_denied' });
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: current, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    if (params.resource) grant.addResourceScope(params.resource, params.scope);
    const result = { login: { accountId: current }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${server.address().port}`;

  function build() {
    provider = new Provider(issuer, {
      jwks: { keys: [key.jwk] },
      cookies: { keys: ['cookie key'], names: { session: 'idp', interaction: 'idp_step', resume: 'idp_resume' } },
      clients: [{ client_id: CLIENT.id, client_secret: CLIENT.secret, redirect_uris: [redirectUri] }],
      routes: { authorization: '/oauth/authorize', token: '/oauth/token', registration: '/oauth/register' },
      claims: { email: ['email', 'email_verified'], profile: ['groups'] },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts.get(sub) }) }),
      extraTokenClaims: (_, token) => accounts.get(token.accountId),
      clientBasedCORS: () => false,
      ttl: { AccessToken: 600, IdToken: 600, Interaction: 600, Session: 600, Grant: 600 },
      features: {
        devInteractions: { enabled: false },
        registration: { enabled: true },
        resourceIndicators: {
          enabled: true,
          useGrantedResource: () => true,
          getResourceServerInfo: (_, audience) => ({ audience, scope: 'mcp other', accessTokenFormat: 'jwt' }),
        },
      },
    });
  }

  const idp = {
    issuer,
    paths: [],
    down: false,
    /** Registers Reacher, whose URL is known only once it runs. */
    serve(reacherUrl) {
      redirectUri = `${reacherUrl}/signin/sso/callback`;
      build();
    },
    /** Signs with a new key, and withdraws the old one. */
    rotate() {
      key = newKey();
      build();
    },
    /** Who is at the keyboard. Without `sub` they decline. */
    as(sub, claims) {
      current = sub;
      accounts.set(sub, { email_verified: true, ...claims });
    },
    /** Takes a new browser through an authorization request, and returns where it is sent back to. */
    authorize: async (url) => (await createVisitor(issuer).go(url)).url,
    /** A token under the current key that the provider itself would not issue. */
    sign: (claims, header = {}) =>
      new SignJWT(claims)
        .setProtectedHeader({ alg: 'RS256', kid: key.jwk.kid, typ: 'at+jwt', ...header })
        .sign(key.privateKey),
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
  return idp;
}
