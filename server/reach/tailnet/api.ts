import type { Dispatcher } from 'undici';
import { z } from 'zod';
import type { Scrubber } from '../../core/call.js';
import type { Device, Provider } from '../../core/device.js';
import { messageOf, ReacherError } from '../../core/errors.js';
import { readJsonAs } from '../../core/formats/json-reply.js';
import { parseUrl } from '../../core/formats/url.js';
import type { HttpRequest } from '../../core/ports/http.js';
import { createScrubber } from '../../vault/scrubber.js';
import { exchange } from '../http/exchange.js';
import { DEVICE_LISTS } from './devices.js';

const TIMEOUT_MS = 15_000;
const RENEW_EARLY_MS = 60_000;

const tokenSchema = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.number().default(3_600) });
const complaintSchema = z.object({ message: z.string() });

export interface TailnetAccount {
  provider: Provider;
  url: string;
  /** The API key, or with `clientId` the OAuth client's secret. */
  secret: string;
  clientId?: string;
}

export interface TailnetApi {
  /** Neither the devices nor an error hold a secret, so a caller needs no scrubber of its own. */
  list(): Promise<Device[]>;
  scrub: Scrubber;
}

export function createTailnetApi({ provider, url, secret, clientId }: TailnetAccount, agent: Dispatcher): TailnetApi {
  const service = provider === 'tailscale' ? 'The Tailscale API' : 'The Headscale API';
  let scrub = createScrubber([secret]);
  let token: { value: string; renewAt: number } | undefined;

  async function ask<T>(path: string, request: Omit<HttpRequest, 'url'>, schema: z.ZodType<T>): Promise<T> {
    const { origin, path: target } = parseUrl(url + path);
    const headers = { ...request.headers, 'user-agent': 'reacher', 'accept-encoding': 'gzip' };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const reply = await exchange(agent, { ...request, headers, origin, target, signal }).catch((cause: unknown) => {
      if (signal.aborted) throw outage(`did not answer in ${TIMEOUT_MS / 1000} s`);
      // Waiting mends neither a wrong address nor a certificate.
      const hint =
        cause instanceof ReacherError && cause.hint ? `${cause.hint} The address is TAILSCALE_API_URL.` : undefined;
      throw outage(`is out of reach: ${messageOf(cause)}`, hint);
    });
    const text = scrub(reply.body.toString());
    if (reply.status !== 200) throw failure(reply.status, readJsonAs(complaintSchema, text)?.message);
    const read = readJsonAs(schema, text);
    if (read !== undefined) return read;
    throw new ReacherError('bad_reply', `${service} sent a reply of an unknown shape`, {
      hint: 'An admin can check TAILSCALE_API_URL and TAILNET_PROVIDER.',
    });
  }

  function outage(what: string, hint = 'Try again shortly. Registered hosts do not depend on it.'): ReacherError {
    return new ReacherError('unavailable', scrub(`${service} ${what}`), { hint });
  }

  function failure(status: number, message = ''): ReacherError {
    const answer = `${status} ${message.slice(0, 200)}`.trim();
    if (status >= 500 || status === 429) return outage(`answered ${answer}`);
    if (status !== 401 && status !== 403) {
      return outage(`answered ${answer}`, 'An admin can check TAILSCALE_API_URL and TAILNET_PROVIDER.');
    }
    return new ReacherError('credential_rejected', `${service} refused Reacher's credential (${answer})`, {
      hint: refusalHint(status),
    });
  }

  function refusalHint(status: number): string {
    if (clientId) {
      return 'An admin can check TAILSCALE_OAUTH_CLIENT_ID and its secret; the client needs the scope devices:core:read.';
    }
    return status === 403
      ? "The key's owner may not list devices: an admin sets one that may in TAILSCALE_API_KEY."
      : 'The key has probably expired: an admin sets a new one in TAILSCALE_API_KEY.';
  }

  async function renewToken(client_id: string): Promise<string> {
    const body = new URLSearchParams({ grant_type: 'client_credentials', client_id, client_secret: secret }).toString();
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    token = undefined;
    // The reply is scrubbed before it is read, and may bring the previous token again.
    scrub = createScrubber([secret]);
    const issued = await ask('/api/v2/oauth/token', { method: 'POST', headers, body }, tokenSchema);
    token = { value: issued.access_token, renewAt: Date.now() + issued.expires_in * 1000 - RENEW_EARLY_MS };
    scrub = createScrubber([secret, token.value]);
    return token.value;
  }

  function listWith(bearer: string): Promise<Device[]> {
    const { path, schema } = DEVICE_LISTS[provider];
    return ask(path, { method: 'GET', headers: { authorization: `Bearer ${bearer}` } }, schema);
  }

  async function list(): Promise<Device[]> {
    if (!clientId) return listWith(secret);
    if (!token || Date.now() >= token.renewAt) return listWith(await renewToken(clientId));
    return listWith(token.value).catch(async (error: unknown) => {
      if (!(error instanceof ReacherError && error.code === 'credential_rejected')) throw error;
      return listWith(await renewToken(clientId));
    });
  }

  return { list, scrub: (text) => scrub(text) };
}
