import type { Method } from '../../core/ports/http.js';
import type { NoteName, NoteRequest } from '../../core/ports/notes.js';
import type { Endpoint } from './api.js';

export const CREATE: Endpoint = { method: 'POST', path: '/gists' };
const LIST: Endpoint = { method: 'GET', path: '/gists?per_page=100' };

export function listPage(page: number): Endpoint {
  return page === 1 ? LIST : { method: 'GET', path: `${LIST.path}&page=${page}`, planned: LIST };
}

/** A request on the gist `id`, which was found for `asked`. */
export function onGist(method: Method, id: string, asked: Partial<NoteName>): Endpoint {
  return { method, path: `/gists/${id}`, planned: asPlanned(method, asked) };
}

/**
 * A title's gist is not known before the list is read, and nothing is read before the call is judged. The `*` also
 * keeps "always allow" from making a rule of a path that no request has.
 */
function asPlanned(method: Method, { id, title }: Partial<NoteName>): Endpoint {
  if (id) return { method, path: `/gists/${id}` };
  return { method, path: title ? `/gists/*?${new URLSearchParams({ title })}` : '/gists/*' };
}

/** Everything that a request will send, with its write first. */
export function plannedFor(request: NoteRequest): Endpoint[] {
  if (request.action === 'list') return [LIST];
  if (request.action === 'search') return [LIST, asPlanned('GET', {})];
  if (request.action === 'create') return [CREATE, LIST];
  const { action, id, title } = request;
  const mayRename = action === 'update' && title;
  const reads = [asPlanned('GET', request), ...(!id || mayRename ? [LIST] : [])];
  return action === 'get' ? reads : [asPlanned(action === 'delete' ? 'DELETE' : 'PATCH', request), ...reads];
}
