import { messageOf, ReacherError, systemCode } from '../core/errors.js';
import type { Fetch } from './client.js';

/** As long as Claude waits for a discovery or token endpoint. */
const TIMEOUT_MS = 10_000;
const MAX_BYTES = 1024 * 1024;

export interface Reply {
  url: string;
  status: number;
  headers: Headers;
  text: string;
}

export type Ask = (url: string, init?: RequestInit) => Promise<Reply>;

/** One request without a credential, as a stranger would send it. It follows no redirect. */
export async function askWith(fetch: Fetch, url: string, init: RequestInit = {}): Promise<Reply> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const { status, headers, body } = await fetch(url, { ...init, redirect: 'manual', signal });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of body ?? []) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new Error('it sent more than 1 MiB');
      chunks.push(chunk);
    }
    return { url, status, headers, text: Buffer.concat(chunks).toString() };
  } catch (error) {
    if (signal.aborted) throw new ReacherError('timeout', `${url} did not answer in ${TIMEOUT_MS / 1000} s`);
    const cause = (error instanceof Error && error.cause) || error;
    const code = systemCode(cause) ?? '';
    const why = (messageOf(cause) || code).trim();
    throw new ReacherError('unreachable', `${url} cannot be reached: ${why}`, {
      hint: (cause instanceof ReacherError && cause.hint) || fixFor(code, new URL(url)),
    });
  }
}

function fixFor(code: string, { host, hostname }: URL): string | undefined {
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') return `Check the spelling of ${hostname}, and its DNS record.`;
  if (code === 'ECONNREFUSED') return `Start the tunnel, proxy or server that should listen at ${host}.`;
  if (/CERT|SIGNATURE/.test(code))
    return `Give ${hostname} a current certificate from a public authority, with its chain.`;
  return undefined;
}

/** Names the usual causes. The body is not shown: it may be anyone's page. */
export function unexpected({ url, status, headers, text }: Reply, wanted: string): ReacherError {
  const error = (what: string, hint?: string): ReacherError =>
    new ReacherError('bad_reply', `${url} ${what}`, { hint });
  const location = headers.get('location');
  if (status >= 300 && status < 400 && location) {
    const hint = 'Use the final address in the settings, and take away any sign-in page in front of it.';
    return error(`redirects to ${location.replace(/[?#].*/, '').slice(0, 200)}`, hint);
  }
  if (status === 403 && text.includes('This Host is not allowed')) {
    return error(
      'reaches a Reacher that refuses its Host',
      'Have the proxy pass Host on, and restart after changing PUBLIC_URL.',
    );
  }
  if (status >= 502 && status <= 504) {
    return error(
      `answers ${status}`,
      'Check that the server behind it is up, and that the proxy has its address and port.',
    );
  }
  return error(`answers ${status}, where Claude needs ${wanted}`);
}
