import { errors } from 'jose';
import { causeOf, discover } from '../../auth/discovery.js';
import { issuerKeys } from '../../auth/issuer-keys.js';
import { type Finding, fail, ok } from '../../core/finding.js';
import type { Agents } from '../../net/agents.js';
import type { Config } from '../../settings/config.js';

/** What the server itself reads from identity providers. It starts without them, and fails only at a sign-in. */
export function checkIssuers(config: Config, agents: Agents): Promise<Finding>[] {
  const { REACHER_OIDC_ISSUER: company, REACHER_OAUTH_ISSUER: outside, REACHER_OAUTH_JWKS_URL: jwksUrl } = config;
  const fetchFrom = (...urls: string[]): ReturnType<Agents['fetch']> =>
    agents.fetch(urls.map((url) => new URL(url).origin));

  async function readConfiguration(issuer: string): Promise<string> {
    await discover({ issuer, fetch: fetchFrom(issuer) }, 'reacher');
    return `The OpenID configuration of ${issuer} can be read`;
  }

  async function readKeys(issuer: string): Promise<string> {
    const keys = issuerKeys({ issuer, jwksUrl, fetch: fetchFrom(issuer, jwksUrl ?? issuer) });
    try {
      await keys({ alg: 'RS256', kid: 'none' }, { payload: '', signature: '' });
    } catch (error) {
      // This error means that the keys were read, which is all that is checked here.
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
    }
    return `The keys of ${issuer} can be read`;
  }

  return [
    ...(company ? [finding('company sign-in', 'REACHER_OIDC_ISSUER', readConfiguration(company))] : []),
    ...(outside ? [finding('issuer keys', 'REACHER_OAUTH_ISSUER', readKeys(outside))] : []),
  ];
}

async function finding(check: string, setting: string, reading: Promise<string>): Promise<Finding> {
  const fix = `Check ${setting}, and that the server can reach it.`;
  return { check, ...(await reading.then(ok, (error: unknown) => fail(causeOf(error), fix))) };
}
