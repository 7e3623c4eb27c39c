import type { Connection } from '../../core/connection.js';
import { ReacherError } from '../../core/errors.js';
import { isWildcard } from '../../core/formats/url.js';
import { type Host, MAX_HOPS } from '../../core/host.js';
import { connectionsThrough } from '../../store/connections.js';
import { deleteCredentials } from '../../store/credentials.js';
import type { Db } from '../../store/engine/db.js';
import { allHosts, hostByName } from '../../store/hosts.js';

/** Throws unless the connection may go through the host that it names. */
export async function checkVia(db: Db, { via, origin }: Connection): Promise<void> {
  if (via === null) return;
  if (isWildcard(origin))
    throw new ReacherError('invalid_input', 'via: a connection through a host names one exact origin');
  if (!(await hostByName(db, via))) {
    throw new ReacherError('invalid_input', `via: there is no host ${via}`, { hint: 'Register it first.' });
  }
}

/**
 * Over plain HTTP only the route says who receives a credential. So when a host moves, those sent through it are deleted,
 * as they are when a connection's origin changes. Over https the server's certificate still says who it is.
 */
export async function clearCredentialsIfMoved(db: Db, before: Host, after: Host): Promise<number> {
  let cleared = 0;
  for (const name of await movedWith(db, before, after))
    cleared += await deleteCredentials(db, { kind: 'connection', name });
  return cleared;
}

/** The names of the connections over plain HTTP whose route this change of a host changes. */
export async function movedWith(db: Db, before: Host, after: Host): Promise<string[]> {
  if (before.address === after.address && before.port === after.port && before.via === after.via) return [];
  const plain = (await connectionsThrough(db)).filter(({ origin }) => origin.startsWith('http:'));
  if (plain.length === 0) return [];
  const vias = new Map((await allHosts(db)).map(({ name, via }) => [name, via]));
  const passes = (via: string | null | undefined, hops: number): boolean =>
    Boolean(via) && hops <= MAX_HOPS && (via === before.name || passes(vias.get(via ?? ''), hops + 1));
  return plain.filter(({ via }) => passes(via, 0)).map(({ name }) => name);
}
