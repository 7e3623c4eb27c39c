import type { Access } from '../../core/access.js';
import { type Connection, connectionFor } from '../../core/connection.js';
import { isWildcard, parseUrl } from '../../core/formats/url.js';
import { rulesOn } from '../../core/rule.js';

export interface GithubConnection {
  connection: Connection;
  /** The API's address, without a trailing slash. */
  base: string;
  /** Whether some rule lets the member use it. */
  open: boolean;
}

/** The connection that covers `apiUrl`, or else one made from the preset. One that is open to the member comes first. */
export function githubConnection({ connections, rules }: Access, apiUrl: string): GithubConnection | undefined {
  const opened = new Set(
    rulesOn('connection', rules).flatMap(({ effect, target }) => (effect === 'deny' ? [] : target.connection)),
  );
  const covering = connectionFor(connections, parseUrl(`${apiUrl}/`));
  const candidates = [
    ...(covering ? [{ connection: covering, base: apiUrl }] : []),
    ...connections
      .filter(({ preset, origin }) => preset === 'github' && !isWildcard(origin))
      .map((connection) => ({ connection, base: connection.origin + connection.pathPrefix })),
  ].map((candidate) => ({ ...candidate, open: opened.has(candidate.connection.name) }));
  return candidates.find(({ open }) => open) ?? candidates[0];
}
