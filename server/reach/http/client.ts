import type { HttpAction } from '../../core/action.js';
import { serviceOf } from '../../core/apis/conventions.js';
import type { Call } from '../../core/call.js';
import { type Connection, connectionFor } from '../../core/connection.js';
import { credentialPage } from '../../core/credential-pages.js';
import { ReacherError } from '../../core/errors.js';
import { isJsonType, mediaTypeOf } from '../../core/formats/media-type.js';
import { parseUrl } from '../../core/formats/url.js';
import type { HttpReply } from '../../core/ports/http.js';
import { effectOf } from '../../policy/request/effect.js';
import type { Deliver, Hop } from './deliver.js';
import { type DispatcherFor, routeFrom } from './dispatchers.js';
import { asDownload } from './downloads.js';
import { withNamedLinks } from './named-links.js';
import { outcomeOf } from './outcome.js';
import { overridesOf } from './overrides.js';
import { checkRange } from './ranges.js';
import { afterRedirect, redirected } from './redirects.js';
import { concealSecretKeys } from './secret-keys.js';
import type { FindSigner } from './signer.js';
import type { Sendable } from './upload.js';

const MAX_REDIRECTS = 10;
const FOLLOWED_AS_GET =
  'The POST was answered with a 302, which was followed with a GET. This is the reply to that: check that the write took effect.';

type Via = HttpAction['via'];
type Route = Omit<Hop, 'connection'> & { connection: Connection | undefined };

/** Requests on a member's connections, judged and signed. The http and github drivers share it. */
export interface HttpClient {
  resolve(request: Sendable, call: Call, via: Via): HttpAction;
  /** The reply is not scrubbed, apart from its Link: the pipeline does that as it decodes. */
  send(request: Sendable, call: Call, via: Via): Promise<HttpReply>;
  /** For an unsigned request that is part of one which was judged. */
  dispatcherFor: DispatcherFor;
  /** Whether the member has a credential for the connection. */
  signs(connection: Connection, call: Pick<Call, 'access'>, via: Via): boolean;
  /** Whether it would sign with a credential that the team shares. */
  signsAsTeam(connection: Connection, call: Pick<Call, 'access'>, via: Via): boolean;
}

export function createHttpClient(dependencies: {
  deliver: Deliver;
  dispatcherFor: DispatcherFor;
  findSigner: FindSigner;
  publicUrl: string;
}): HttpClient {
  const { deliver, findSigner, publicUrl } = dependencies;

  function route(given: Sendable, call: Call, via: Via): Route {
    const { method, body, upload } = given;
    const url = parseUrl(given.url);
    const connection = connectionFor(call.access.connections, url);
    const request = withDefaultType(given, connection);
    const signer = connection && findSigner(call.access, connection, via);
    if (signer) call.conceal(signer.scrubber);
    const headers = { ...connection?.headers, ...request.headers };
    const overrides = overridesOf({ method, headers, body }, url.query);
    const effect = effectOf({ method, overrides, url, headers, body }, connection);
    const action: HttpAction = {
      kind: 'http',
      connection: connection?.name ?? null,
      via,
      method,
      overrides,
      url: url.href,
      hostname: url.hostname,
      path: url.path,
      ...(connection?.via && { endpoint: routeFrom(connection.via, call.access.hosts) }),
      service: connection && serviceOf(connection, url.origin),
      ...(upload && !effect.writes ? { writes: true, why: 'it sends a file, which the rules do not read' } : effect),
      ...(upload && { files: upload.files }),
    };
    return { request, url, action, connection, signer };
  }

  function permitted(request: Sendable, call: Call, via: Via): Hop {
    const { connection, ...rest } = route(request, call, via);
    call.permit(rest.action);
    if (!connection) throw new Error('A request without a connection was permitted');
    return { ...rest, connection };
  }

  async function send(request: Sendable, call: Call, via: Via): Promise<HttpReply> {
    const first = permitted(request, call, via);
    if (!first.signer) checkUnsigned(first.connection, publicUrl);
    const concealIn = concealSecretKeys(first.action.service, call);
    let hop = first;
    let answer = await deliver(hop, call, first);
    let hasLeft = false;
    let note: string | undefined;
    for (let redirects = 0; ; redirects++) {
      const { status, headers } = answer;
      // A Location or Link may repeat a credential from the query, which must not travel on with it.
      if (headers.link) headers.link = withNamedLinks(call.scrub(headers.link), hop);
      const next = headers.location && redirected(hop, status, call.scrub(headers.location));
      if (!next) {
        concealIn(answer.body);
        await checkRange(answer, hop, call, deliver);
        // The query of a download is a short-lived credential for it.
        const url = hop.isDownload ? hop.url.origin + hop.url.path : hop.url.href;
        const outcome = via === 'fetch' && outcomeOf(answer, hop, { scrub: call.scrub, publicUrl, hasLeft });
        return { ...outcome, ...answer, url, note, wrote: first.action.writes };
      }
      if (redirects === MAX_REDIRECTS) {
        throw new ReacherError('too_many_redirects', `Gave up after ${MAX_REDIRECTS} redirects`, {
          hint: 'A loop often means that the server wants a cookie or a login, and does not take the credential.',
          fields: { status },
        });
      }
      if (status === 302 && next.method !== hop.request.method) note = FOLLOWED_AS_GET;
      try {
        hop = asDownload(hop, next, call.access) ?? permitted(next, call, via);
        hasLeft ||= hop.url.origin !== first.url.origin || hop.connection !== first.connection;
        if (hasLeft && !signsAbroad(hop, first)) hop = { ...hop, signer: undefined };
        answer = await deliver(hop, call, first);
      } catch (error) {
        throw afterRedirect(error, status);
      }
    }
  }

  return {
    resolve: (request, call, via) => route(request, call, via).action,
    send,
    dispatcherFor: dependencies.dispatcherFor,
    signs: (connection, { access }, via) => findSigner(access, connection, via) !== undefined,
    signsAsTeam: (connection, { access }, via) => findSigner(access, connection, via)?.stored?.memberId === null,
  };
}

/** A connection's own type for JSON, such as application/vnd.api+json, says more than our guess. */
function withDefaultType(request: Sendable, connection: Connection | undefined): Sendable {
  const type = connection?.headers['content-type'];
  if (!type || !request.isTypeImplied || !isJsonType(mediaTypeOf(type))) return request;
  return { ...request, headers: { ...request.headers, 'content-type': type } };
}

/**
 * Once a redirect has left the origin or connection that the caller named, an upstream is choosing the target. It gets a
 * signed read on a connection's one exact origin, but no signed write, and no say over which host of a wildcard is signed for.
 */
function signsAbroad({ action, connection, url }: Hop, first: Hop): boolean {
  return !action.writes && (url.origin === connection.origin || url.origin === first.url.origin);
}

/** Without a credential, only connections from the environment go out unsigned. */
function checkUnsigned({ name, auth, source }: Connection, publicUrl: string): void {
  if (auth.type === 'none' || source === 'environment') return;
  throw new ReacherError('credential_missing', `You have no credential for ${name}`, {
    hint: `${auth.type === 'oauth-code' ? 'Press Connect' : 'Add yours'} at ${credentialPage(publicUrl, name)}`,
  });
}
