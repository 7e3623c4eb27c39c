import type { HttpAction } from '../../core/action.js';
import type { Call } from '../../core/call.js';
import { type Connection, connectionFor, reachesPrivate } from '../../core/connection.js';
import { ReacherError } from '../../core/errors.js';
import type { HttpPlan, HttpReply, HttpRequest } from '../../core/ports/http.js';
import { parseUrl, type TypedUrl } from '../../core/url.js';
import type { Agents } from '../../net/agents.js';
import { exchange } from './exchange.js';
import type { FindSigner, Signer } from './signer.js';

const MAX_REDIRECTS = 10;
const READS = new Set(['GET', 'HEAD', 'OPTIONS']);
const OVERRIDE_HEADERS = ['x-http-method-override', 'x-http-method', 'x-method-override'];
/** The caller's headers that may follow a redirect to another origin. */
const HARMLESS = /^(accept(-\w+)?|content-type|range|user-agent)$/;

type Via = HttpAction['via'];

/** Requests on a member's connections, judged and signed. The http and github drivers share it. */
export interface HttpClient {
  resolve(request: HttpPlan, call: Call, via: Via): HttpAction;
  send(request: HttpRequest, call: Call, via: Via): Promise<HttpReply>;
}

interface Route {
  url: TypedUrl;
  action: HttpAction;
  connection?: Connection;
  signer?: Signer;
}

export function createHttpClient(dependencies: {
  agents: Agents;
  findSigner: FindSigner;
  publicUrl: string;
}): HttpClient {
  const { agents, findSigner, publicUrl } = dependencies;

  function route({ method, url: typed, headers }: HttpPlan, call: Call, via: Via): Route {
    const url = parseUrl(typed);
    const connection = connectionFor(call.access.connections, url);
    const signer = connection && findSigner(call.access, connection, via);
    if (signer) call.conceal(signer.scrubber);
    const overrides = [
      ...OVERRIDE_HEADERS.flatMap((name) => headers[name] ?? []),
      ...new URLSearchParams(url.query).getAll('_method'),
    ]
      .flatMap((value) => value.split(','))
      .map((value) => value.trim().toUpperCase());
    const { href, hostname, path } = url;
    const writes = [method, ...overrides].some((it) => !READS.has(it));
    const action: HttpAction = {
      kind: 'http',
      connection: connection?.name ?? null,
      via,
      method,
      overrides,
      url: href,
      hostname,
      path,
      writes,
    };
    return { url, action, connection, signer };
  }

  async function send(first: HttpRequest, call: Call, via: Via): Promise<HttpReply> {
    let request = first;
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      const { url, action, connection, signer } = route(request, call, via);
      call.permit(action);
      if (!connection) throw new Error('A request without a connection was permitted');
      if (hop === 0 && !signer && connection.auth.type !== 'none' && connection.source === 'store') {
        throw new ReacherError('credential_missing', `You have no credential for ${connection.name}`, {
          hint: `Add yours at ${publicUrl}/credentials/${connection.name}`,
        });
      }

      const { 'content-length': _, ...own } = request.headers;
      const unsigned = {
        target: url.path + url.query,
        headers: { 'user-agent': 'reacher', ...connection.headers, ...own },
      };
      const reply = await exchange(agents.dispatcher(reachesPrivate(connection)), {
        ...(signer?.sign(unsigned, connection.auth) ?? unsigned),
        origin: url.origin,
        method: request.method,
        body: request.body,
        signal: call.signal,
      });
      const { location } = reply.headers;
      if (!location || ![301, 302, 303, 307, 308].includes(reply.status)) return { ...reply, url: url.href };
      request = redirected(request, reply.status, new URL(call.scrub(location), url.href), url);
    }
    throw new ReacherError('too_many_redirects', `Gave up after ${MAX_REDIRECTS} redirects`);
  }

  return { resolve: (request, call, via) => route(request, call, via).action, send };
}

/** The next request, as the Fetch standard makes it. */
function redirected({ method, headers, body }: HttpRequest, status: number, to: URL, from: TypedUrl): HttpRequest {
  const becomesGet = status === 303 ? method !== 'HEAD' : status < 303 && method === 'POST';
  const kept = Object.entries(headers).filter(
    ([name]) => (to.origin === from.origin || HARMLESS.test(name)) && !(becomesGet && name.startsWith('content-')),
  );
  return { url: to.href, headers: Object.fromEntries(kept), ...(becomesGet ? { method: 'GET' } : { method, body }) };
}
