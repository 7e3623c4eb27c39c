import { createAdmission } from '../auth/admission.js';
import { createResourceServer, type ResourceServer } from '../auth/bearer.js';
import type { CompanySignIn } from '../auth/company-sign-in.js';
import { createPasswords } from '../auth/passwords.js';
import { createSecondFactors } from '../auth/second-factors.js';
import { createSessions } from '../auth/sessions.js';
import type { SignIn } from '../auth/sign-in.js';
import { CALLBACK_PATH } from '../console/sign-in/company.js';
import { issueLink } from '../team/people/links.js';
import { type Authorization, setUpAuthorization } from './authorization.js';
import type { Services } from './services.js';

interface SignInSetup {
  resourceServer: ResourceServer;
  signIn: SignIn;
  oauthRoutes: Authorization['oauthRoutes'];
  /** Where the owner sets their first password; undefined once they have signed in, or with passwords off. */
  ownerLink: string | undefined;
}

export async function setUpSignIn(services: Services): Promise<SignInSetup> {
  const { config, db, vault, access, audit, owner, log, createLimiter } = services;
  const passwordsOn = config.REACHER_PASSWORDS;
  if (!passwordsOn && owner.email.endsWith('@localhost')) {
    log.warn({}, 'Passwords are off, so the owner cannot sign in until REACHER_OWNER_EMAIL is their company address');
  }

  const { issuer, oauthRoutes, consents } = await setUpAuthorization(services);
  const firstLink = { memberId: owner.id, name: 'invite', createdBy: 'environment' } as const;
  return {
    oauthRoutes,
    resourceServer: createResourceServer({ issuer, access, ownerId: owner.id, mcpSecret: config.MCP_SECRET }),
    signIn: {
      sessions: createSessions({ db, audit, createLimiter, passwordsOn }),
      passwords: passwordsOn ? createPasswords(db, audit, createLimiter) : undefined,
      secondFactors: createSecondFactors({ db, vault, audit, createLimiter }),
      company: await setUpCompany(services),
      consents,
    },
    ownerLink: passwordsOn && owner.status === 'invited' ? await issueLink(services, firstLink) : undefined,
  };
}

async function setUpCompany(services: Services): Promise<CompanySignIn | undefined> {
  const { config, db, vault, audit, agents, publicUrl, log, createLimiter } = services;
  const { REACHER_OIDC_ISSUER: issuer, REACHER_OIDC_CLIENT_ID: id, REACHER_OIDC_GROUPS_CLAIM: groupsClaim } = config;
  if (!issuer || !id) return undefined;
  const { createCompanySignIn } = await import('../auth/company-sign-in.js');
  const { origin, hostname } = new URL(issuer);
  const domains = config.REACHER_SIGNIN_DOMAINS;
  return createCompanySignIn({
    name: config.REACHER_OIDC_NAME ?? hostname,
    issuer,
    client: { id, secret: config.REACHER_OIDC_CLIENT_SECRET, auth: config.REACHER_OIDC_CLIENT_AUTH },
    scopes: config.REACHER_OIDC_SCOPES,
    groupsClaim,
    redirectUri: publicUrl + CALLBACK_PATH,
    fetch: agents.fetch([origin]),
    admit: createAdmission({
      db,
      audit,
      createLimiter,
      action: 'signin.sso',
      domains,
      groupsClaim,
      replacesPassword: true,
    }),
    vault,
    createLimiter,
    log,
  });
}
