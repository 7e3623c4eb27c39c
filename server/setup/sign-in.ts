import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import { createAccessTokenVerifier } from '../auth/access-tokens.js';
import { AUTHORIZATION_PATHS, createAuthorizationServer } from '../auth/authorization-server.js';
import { createResourceServer, type ResourceServer } from '../auth/bearer.js';
import { createPasswords } from '../auth/passwords.js';
import { createSessions } from '../auth/sessions.js';
import { problemPage } from '../console/problem.js';
import type { SignIn } from '../console/sign-in/routes.js';
import { issueLink } from '../team/links.js';
import type { Services } from './services.js';

interface SignInSetup {
  resourceServer: ResourceServer;
  signIn: SignIn;
  oauthRoutes: Hono<{ Bindings: HttpBindings }>;
  /** Where the owner sets their first password; undefined once they have signed in. */
  ownerLink: string | undefined;
}

export async function setUpSignIn(services: Services): Promise<SignInSetup> {
  const { config, db, vault, keyring, publicUrl, agents, access, audit, owner, log, createLimiter } = services;
  const verifyAccessToken = createAccessTokenVerifier(publicUrl, keyring.signing);
  const { handle, consents } = createAuthorizationServer({
    db,
    vault,
    keyring,
    publicUrl,
    verifyAccessToken,
    audit,
    log,
    fetch: agents.fetch(config.REACHER_CIMD_PRIVATE_ORIGINS),
    errorPage: (message) => problemPage('This app cannot connect', message),
  });
  const oauthRoutes = new Hono<{ Bindings: HttpBindings }>().on('ALL', AUTHORIZATION_PATHS, async ({ env }) => {
    await handle(env.incoming, env.outgoing);
    return RESPONSE_ALREADY_SENT;
  });
  const firstLink = { memberId: owner.id, name: 'invite', createdBy: 'environment' } as const;
  return {
    oauthRoutes,
    resourceServer: createResourceServer({
      publicUrl,
      access,
      verifyAccessToken,
      ownerId: owner.id,
      mcpSecret: config.MCP_SECRET,
    }),
    signIn: { sessions: createSessions(db, audit), passwords: createPasswords(db, audit, createLimiter), consents },
    ownerLink: owner.status === 'invited' ? await issueLink(services, firstLink) : undefined,
  };
}
