import { isIP } from 'node:net';
import { type Connection, connectionFor, reachesPrivate } from '../../core/connection.js';
import { ReacherError } from '../../core/errors.js';
import { originMatches, parseUrl } from '../../core/formats/url.js';
import { presetNamed } from '../../core/presets.js';
import { classify, classifyName } from '../../net/classify.js';
import { unbracketed } from '../../net/dial.js';
import type { Guard } from '../../net/guard.js';

export function withPrivateHint(error: unknown, connection: Connection): unknown {
  const canBeMarked =
    !connection.memberId && !connection.via && connection.source === 'store' && !reachesPrivate(connection);
  if (!(canBeMarked && error instanceof ReacherError && error.code === 'address_refused')) return error;
  return new ReacherError(error.code, error.message, {
    hint: `If it is on your own network, an admin can run: reacher connection edit ${connection.name} --private`,
  });
}

/** Why the guard will refuse a connection, as far as its origin shows that without a lookup. */
export function addressWarning(connection: Connection): string | undefined {
  const host = unbracketed(parseUrl(connection.origin).hostname);
  const kind = isIP(host) ? classify(host) : classifyName(host);
  if (kind === 'forbidden') return `Its calls will fail: Reacher never dials ${host}, a metadata or reserved address.`;
  if (kind === 'public' || connection.via || reachesPrivate(connection)) return undefined;
  const way = connection.memberId
    ? 'which only a connection of the team can reach'
    : 'and the connection is not marked private';
  return `Its calls will fail: ${host} is a private address, ${way}.`;
}

/** Throws what the guard would refuse a request for. It looks a name up only where a private address is the question. */
export async function vetAddress(guard: Guard, connections: readonly Connection[], typed: string): Promise<void> {
  const url = parseUrl(typed);
  const connection = connectionFor(connections, url);
  // An address behind a host is judged when it is dialled, since this machine may know it as another.
  if (!connection || connection.via) return;
  const { hostname: host, port, protocol } = new URL(url.origin);
  const allowPrivate = reachesPrivate(connection);
  const isPresets = originMatches(presetNamed(connection.preset)?.origin ?? '', url.origin);
  if ((allowPrivate || isPresets) && !isIP(unbracketed(host))) return;
  const scheme = protocol === 'https:' ? 'https' : 'http';
  await guard
    .vet({ host, port: Number(port || (scheme === 'https' ? 443 : 80)), allowPrivate, scheme })
    .catch((error: unknown) => Promise.reject(withPrivateHint(error, connection)));
}
