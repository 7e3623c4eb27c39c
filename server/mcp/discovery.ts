import type { Context } from 'hono';
import type { Rejection, ResourceServer } from '../auth/bearer.js';

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

const REJECTIONS: Record<Rejection, string> = {
  no_token: 'Sign in with OAuth, or send a personal token as "Authorization: Bearer TOKEN"',
  invalid_token: 'The token has expired, was revoked, is for another server, or belongs to no active member',
  insufficient_scope: 'The token lacks a scope that the WWW-Authenticate header names',
};

/** How a client learns where to sign in: RFC 9728. */
export interface Discovery {
  /** Refuses a request, and points to the metadata. */
  challenge(c: Context, rejection: Rejection): Response;
  metadata(c: Context): Response;
}

export function createDiscovery({ issuer, scopes }: ResourceServer, resources: readonly string[]): Discovery {
  /** A client compares this with the URL that it was given. */
  const resourceAsTyped = (c: Context): string =>
    (resources.find((it) => new URL(it).host === c.req.header('host')?.toLowerCase()) ?? resources[0]) +
    (c.req.path.endsWith('/') ? '/' : '');

  return {
    challenge(c, rejection) {
      const metadata = new URL(METADATA_PATH + c.req.path, resourceAsTyped(c));
      const scope = scopes.length > 0 ? `, scope="${scopes.join(' ')}"` : '';
      const error = rejection === 'no_token' ? '' : `, error="${rejection}"`;
      c.header('www-authenticate', `Bearer resource_metadata="${metadata}"${scope}${error}`);
      const error_description = REJECTIONS[rejection];
      const status = rejection === 'insufficient_scope' ? 403 : 401;
      return c.json({ error: rejection === 'no_token' ? 'unauthorized' : rejection, error_description }, status);
    },
    metadata: (c) =>
      c.json({
        resource: resourceAsTyped(c),
        resource_name: 'Reacher',
        authorization_servers: [issuer],
        // Section 3.2: a parameter with no values is left out.
        scopes_supported: scopes.length > 0 ? scopes : undefined,
        bearer_methods_supported: ['header'],
      }),
  };
}
