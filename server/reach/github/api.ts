import type { Action, HttpAction } from '../../core/action.js';
import type { Call } from '../../core/call.js';
import { credentialPage } from '../../core/credential-pages.js';
import type { HttpReply, Method } from '../../core/ports/http.js';
import { decide } from '../../policy/decide.js';
import type { HttpClient } from '../http/client.js';
import type { GithubConnection } from './connection.js';
import { failureOf } from './replies.js';

const HEADERS = { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' };

export interface Endpoint {
  method: Method;
  /** With its query, from the API's base. */
  path: string;
  /** What the plan named in its place, when the id or page was not yet known. */
  planned?: Endpoint;
}

/** GitHub's API for one call. */
export interface Api extends GithubConnection {
  call: Call;
  credentialUrl: string;
  actionOf(endpoint: Endpoint): HttpAction;
  /** Throws unless the endpoint may be used. `url` names a read that is part of it. */
  permit(endpoint: Endpoint, url?: URL): void;
  /** Throws on an error status. */
  send(endpoint: Endpoint, extras?: { json?: object; etag?: string }): Promise<HttpReply>;
}

export interface ApiDependencies {
  client: HttpClient;
  publicUrl: string;
}

export function openApi({ client, publicUrl }: ApiDependencies, github: GithubConnection, call: Call): Api {
  const credentialUrl = credentialPage(publicUrl, github.connection.name);
  const actionOf = ({ method, path }: Endpoint): HttpAction =>
    client.resolve({ method, url: github.base + path, headers: HEADERS }, call, 'github');

  /**
   * The real request is judged too, since a rule may name its id. The approval of the planned one stands for it only
   * when the very same rule asks about both.
   */
  function permitAs(endpoint: Endpoint, action: Action): void {
    const planned = actionOf(endpoint.planned ?? endpoint);
    const { verdict, rule } = decide(action, call.access.rules);
    // A timed allow on the planned request takes the place of its approval.
    const asking = call.access.rules.filter(({ effect, until }) => effect !== 'allow' || !until);
    const approved = verdict === 'ask' && rule !== undefined && rule.id === decide(planned, asking).rule?.id;
    call.permit(approved ? planned : action);
  }

  return {
    ...github,
    call,
    credentialUrl,
    actionOf,
    permit: (endpoint, url) =>
      permitAs(endpoint, { ...actionOf(endpoint), ...(url && { url: url.href, hostname: url.hostname }) }),
    async send(endpoint, { json, etag } = {}) {
      const { method, url } = actionOf(endpoint);
      const permit = (action: Action): void =>
        action.kind === 'http' && action.url === url && action.method === method
          ? permitAs(endpoint, action)
          : call.permit(action);
      const headers = {
        ...HEADERS,
        ...(json && { 'content-type': 'application/json' }),
        ...(etag && { 'if-none-match': etag }),
      };
      const request = { method: endpoint.method, url, headers, body: json && JSON.stringify(json) };
      const reply = await client.send(request, { ...call, permit }, 'github');
      if (reply.status < 300 || (etag && reply.status === 304)) return reply;
      throw failureOf(reply, call.scrub, credentialUrl);
    },
  };
}
