import { reachesPrivate } from '../../core/connection.js';
import { ReacherError } from '../../core/errors.js';
import type { DispatcherFor } from '../http/dispatchers.js';
import { ACCEPTED_CODINGS } from '../http/exchange/decompress.js';
import { exchange } from '../http/exchange.js';
import type { Api, Endpoint } from './api.js';
import type { GistFile } from './gist.js';

/** Whether `url` is where the GitHub at `api` keeps large files: its own host, one beside it, or github.com's store. */
export function isRawUrl(url: URL, api: URL): boolean {
  if (url.protocol !== api.protocol) return false;
  if (api.hostname === 'api.github.com') return url.host === 'gist.githubusercontent.com';
  return url.hostname === api.hostname || url.hostname === `gist.${api.hostname.replace(/^api\./, '')}`;
}

/** The whole of a file that the API cut short or encoded. The read is unsigned, and is judged as the read of its gist. */
export async function readRawFile(
  dispatcherFor: DispatcherFor,
  api: Api,
  gist: Endpoint,
  file: GistFile,
): Promise<string> {
  const { size = 0, raw_url = '' } = file;
  const [url, base] = [URL.parse(raw_url), new URL(api.base)];
  if (!url || !isRawUrl(url, base)) throw unread('it is kept on a host that is not part of this GitHub');
  api.permit(gist, url);

  const mayBePrivate = url.hostname === base.hostname ? reachesPrivate(api.connection) : api.connection.private;
  const { status, body } = await exchange(dispatcherFor(api.connection, api.call.access, url.origin, mayBePrivate), {
    origin: url.origin,
    target: url.pathname + url.search,
    method: 'GET',
    headers: { 'user-agent': 'reacher', 'accept-encoding': ACCEPTED_CODINGS },
    signal: api.call.signal,
    room: { memory: api.call.memory },
  });
  if (status !== 200) throw unread(`${url.host} answered ${status}`);
  if (body.length < size) throw unread(`${body.length} bytes came, not ${size}`);
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(body);
  } catch {
    throw unread('it is not UTF-8 text');
  }
}

function unread(why: string): ReacherError {
  return new ReacherError('bad_reply', `The entry could not be read in full, and nothing was changed: ${why}`);
}
