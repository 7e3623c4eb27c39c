import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import { createAccessTokenVerifier } from '../auth/access-tokens.js';
import { createAdmission } from '../auth/admission.js';
import { type Issuer, ownIssuer } from '../auth/bearer.js';
import type { Consents } from '../auth/consents.js';
import { resourcesOf } from '../auth/resource.js';
import { problemPage } from '../console/problem.js';
import { companyDaysOf } from '../settings/sign-in.js';
import type { EdgeEnv } from './edge.js';
import type { Services } from './services.js';

const PATHS = ['/oauth/*', '/.well-known/oauth-authorization-server', '/.well-known/openid-configuration'];

export interface Authorization {
  issuer: Issuer;
  oauthRoutes: Hono<EdgeEnv>;
  consents: Consents | undefined;
}

/** Who issues access tokens for /mcp. Only the code for that one is loaded. */
export function setUpAuthorization(services: Services): Promise<Authorization> {
  const outside = services.config.REACHER_OAUTH_ISSUER;
  return outside ? trust(outside, services) : builtIn(services);
}

async function builtIn(services: Services): Promise<Authorization> {
  const { config, db, vault, keyring, publicUrl, agents, access, audit, log, createLimiter } = services;
  const { createAuthorizationServer } = await import('../auth/authorization-server.js');
  const verifyAccessToken = createAccessTokenVerifier(publicUrl, keyring.signing);
  const { handle, consents } = createAuthorizationServer({
    db,
    vault,
    keyring,
    publicUrl,
    verifyAccessToken,
    createLimiter,
    audit,
    log,
    companyDays: companyDaysOf(config),
    fetch: agents.fetch(config.REACHER_CIMD_PRIVATE_ORIGINS),
    errorPage: problemPage,
  });
  const oauthRoutes = new Hono<EdgeEnv>().on('ALL', PATHS, async (c) => {
    await handle(c.env.incoming, c.env.outgoing, c.var.address);
    return RESPONSE_ALREADY_SENT;
  });
  return { issuer: ownIssuer(publicUrl, access, verifyAccessToken), oauthRoutes, consents };
}

async function trust(url: string, services: Services): Promise<Authorization> {
  const { config, db, publicUrl, agents, access, audit, log, createLimiter } = services;
  const { REACHER_OAUTH_JWKS_URL: jwksUrl, REACHER_OAUTH_AUDIENCE: audience } = config;
  const { outsideIssuer } = await import('../auth/outside-issuer.js');
  const issuer = outsideIssuer({
    issuer: url,
    jwksUrl,
    audiences: audience ? [audience] : resourcesOf(publicUrl).flatMap((it) => [it, `${it}/`]),
    scopes: config.REACHER_OAUTH_SCOPES ?? [],
    fetch: agents.fetch([url, jwksUrl ?? url].map((it) => new URL(it).origin)),
    admit: createAdmission({
      db,
      audit,
      createLimiter,
      action: 'signin.token',
      domains: config.REACHER_SIGNIN_DOMAINS,
      groupsClaim: config.REACHER_OAUTH_GROUPS_CLAIM,
      replacesPassword: new URL(url).href === URL.parse(config.REACHER_OIDC_ISSUER ?? '')?.href,
    }),
    currentAccess: access.byMember,
    log,
  });
  const oauthRoutes = new Hono<EdgeEnv>().on('ALL', PATHS, (c) =>
    c.json({ error: 'not_found', error_description: `The authorization server is ${url}` }, 404),
  );
  return { issuer, oauthRoutes, consents: undefined };
}
