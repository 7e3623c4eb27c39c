import { z } from 'zod';
import { apiPathSchema, requestListSchema } from './apis/requests.js';
import { authSchema, describeAuth } from './connection-auth.js';
import { ReacherError } from './errors.js';
import { withChanges } from './fields.js';
import { headersSchema } from './formats/headers.js';
import { pathReadings } from './formats/path-readings.js';
import { isWildcard, originMatches, type TypedUrl } from './formats/url.js';
import { clearable, flag, line, nameSchema } from './input.js';
import type { Member } from './member.js';
import type { Rule } from './rule.js';

/**
 * The settings that are stored just as they are given. Adding, editing, the team file and the CLI all derive from this.
 */
export const connectionOptionsSchema = z.object({
  headers: headersSchema.pipe(z.record(z.string(), z.string())),
  /** Marked by an admin as allowed to reach private addresses. */
  private: flag,
  /** The registered host from which its requests are dialled. */
  via: clearable(nameSchema),
  /** What it is for. Claude is shown it. */
  description: clearable(line(200)),
  /** Where its OpenAPI document is: a URL, or a path on it. Claude is shown it. */
  openapi: clearable(
    line(200).regex(/^(?:https?:\/\/[^\s/@]+)?\/\S*$/i, 'expected a URL, or a path that begins with /'),
  ),
  /** The path at which it speaks GraphQL. */
  graphql: clearable(apiPathSchema),
  /** Requests that read although their method would write, and the other way round. They add to the preset's. */
  reads: requestListSchema,
  writes: requestListSchema,
});
export type ConnectionOptions = z.infer<typeof connectionOptionsSchema>;

/** What a new connection has unless it says otherwise, and what an export therefore leaves out. */
export const CONNECTION_DEFAULTS: ConnectionOptions = {
  headers: {},
  private: false,
  via: null,
  description: null,
  openapi: null,
  graphql: null,
  reads: [],
  writes: [],
};

/** An API origin and how to sign requests to it. */
export const connectionSchema = z.object({
  name: z.string(),
  origin: z.string(),
  /** Empty, or a path without a trailing slash. */
  pathPrefix: z.string(),
  auth: authSchema,
  ...connectionOptionsSchema.shape,
  preset: z.string().nullable(),
  /** Set on a member's own connection. */
  memberId: z.string().nullable(),
  source: z.enum(['store', 'environment']),
});
export type Connection = z.infer<typeof connectionSchema>;

export function optionsOf(connection: Connection): ConnectionOptions {
  return withChanges(CONNECTION_DEFAULTS, connection);
}

/** A private address is reached only through a name that an admin typed in full, or marked. */
export function reachesPrivate(connection: Connection): boolean {
  return connection.private || !(isWildcard(connection.origin) || connection.preset || connection.memberId);
}

/** What a credential is sealed to, so that editing a connection cannot send it elsewhere. */
export function destinationOf({ origin, pathPrefix, via, auth }: Connection): string {
  const place = `${origin}${pathPrefix}${via ? ` via ${via}` : ''}`;
  if (auth.type === 'bearer') return place;
  // Its place in the request counts too: moved into a parameter, a token could be posted for all to read.
  return `${place} ${describeAuth(auth)}${'tokenUrl' in auth ? ` ${auth.tokenUrl}` : ''}`;
}

/** Everywhere that a connection sends requests. */
export function originsOf({ origin, auth }: Connection): string[] {
  return 'tokenUrl' in auth ? [origin, new URL(auth.tokenUrl).origin] : [origin];
}

/** The team's connection on the host of a member's own. Scheme and port do not count: they may lead to the same API. */
export function teamConnectionOn(origin: string, connections: readonly Connection[]): Connection | undefined {
  const hostOf = (url: string): string => new URL(url).hostname;
  return connections.find((it) => it.memberId === null && originMatches(hostOf(it.origin), hostOf(origin)));
}

/** What lets a member use a connection of their own. An admin's deny or ask still wins over it. */
export function ownRule({ name }: Connection, { email }: Member): Rule {
  return {
    id: `own:${name}`,
    effect: 'allow',
    audience: { kind: 'member', member: email },
    target: { kind: 'connection', connection: name },
    adminApproval: false,
    source: 'store',
  };
}

/** The most specific connection for a URL. Every reading of the path must lead to the same one. */
export function connectionFor(connections: readonly Connection[], url: TypedUrl): Connection | undefined {
  const onOrigin = connections.filter(({ origin }) => originMatches(origin, url.origin)).sort(bySpecificity);
  if (!onOrigin.some(({ pathPrefix }) => pathPrefix)) return onOrigin[0];

  const under = (path: string, prefix: string): boolean => `${path}/`.startsWith(`${prefix}/`);
  const found = new Set(
    pathReadings(url.path).flatMap((path) => [
      onOrigin.find(({ pathPrefix }) => under(path, pathPrefix)),
      onOrigin.find(({ pathPrefix }) => under(path.toLowerCase(), pathPrefix.toLowerCase())),
    ]),
  );
  if (found.size > 1) {
    throw new ReacherError('invalid_input', `The path ${url.path} can be read as inside and outside a connection`, {
      hint: "Write it without dot segments, in the letter case of the connection's path.",
    });
  }
  return [...found][0];
}

function bySpecificity(a: Connection, b: Connection): number {
  return (
    Number(a.memberId !== null) - Number(b.memberId !== null) ||
    Number(isWildcard(a.origin)) - Number(isWildcard(b.origin)) ||
    b.origin.length - a.origin.length ||
    b.pathPrefix.length - a.pathPrefix.length
  );
}
