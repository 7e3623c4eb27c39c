import type { Access } from '../../core/access.js';
import { conventionsOf } from '../../core/apis/conventions.js';
import { connectionFor } from '../../core/connection.js';
import { originMatches, parseUrl } from '../../core/formats/url.js';
import type { HttpRequest } from '../../core/ports/http.js';
import { rulesOn } from '../../core/rule.js';
import type { Hop } from './deliver.js';

/**
 * The hop for a redirect by which an API hands a read on to one of its download hosts. It is the rest of a request that
 * has been allowed, and goes unsigned. Where the member has rules on the host itself, those decide instead.
 */
export function asDownload(from: Hop, next: HttpRequest, { connections, rules }: Access): Hop | undefined {
  if (from.action.writes || next.body !== undefined) return undefined;
  const url = parseUrl(next.url);
  const { service } = from.action;
  const { protocol, host } = new URL(from.connection.origin.replace('*.', ''));
  const origins = conventionsOf(service).downloads?.map((it) => it.replace(/^(.*)\{host\}$/, `${protocol}//$1${host}`));
  if (!origins?.some((origin) => originMatches(origin, url.origin))) return undefined;
  const covering = connectionFor(connections, url);
  if (rulesOn('connection', rules).some(({ target }) => target.connection === covering?.name)) return undefined;

  // A connection with a preset reaches private addresses only if it is marked private, so another origin is given one.
  const preset = url.origin === from.connection.origin ? from.connection.preset : (service ?? null);
  const connection = { ...from.connection, headers: {}, preset };
  return { request: next, url, action: from.action, connection, signer: undefined, isDownload: true };
}
