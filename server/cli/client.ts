import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, ReacherError, systemCode } from '../core/errors.js';
import { LOCAL_ACCESS_FILE, type LocalAccess, localAccessSchema } from '../core/local-access.js';

export interface Whereabouts {
  REACHER_URL?: string;
  REACHER_TOKEN?: string;
  REACHER_DATA_DIR: string;
}

/** The CLI's way to another machine, which may lead through a proxy. */
export type Fetch = (url: string | URL, init: RequestInit) => Promise<Response>;

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
type Input = Record<string, unknown>;

/** The admin API of the running service. */
export interface Api {
  call<T>(method: Method, path: string, input: Input, reply: z.ZodType<T>): Promise<T>;
  /** The successful response itself, for one that streams. With `bytes` as the body, the input goes in the query. */
  open(method: Method, path: string, input: Input, bytes?: Blob): Promise<Response>;
}

const errorSchema = z.object({ error: z.string(), hint: z.string().optional() });

/** Builds a path in which each value is one segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(value.trim())));
}

export function createApi(whereabouts: () => Whereabouts, fetchOutside: Fetch = fetch): Api {
  async function open(method: Method, route: string, input: Input, bytes?: Blob): Promise<Response> {
    const settings = whereabouts();
    const { url, token } = locate(settings);
    const target = new URL(`/api/v1${route}`, url);
    for (const [name, value] of method === 'GET' || bytes ? Object.entries(input) : []) {
      if (value !== undefined) target.searchParams.set(name, String(value));
    }
    const response = await (settings.REACHER_URL ? fetchOutside : fetch)(target, {
      method,
      headers: { authorization: `Bearer ${token}`, 'content-type': `application/${bytes ? 'octet-stream' : 'json'}` },
      body: method === 'GET' ? undefined : (bytes ?? JSON.stringify(input)),
      redirect: 'error',
    }).catch((error: unknown) => {
      const cause = (error instanceof Error && error.cause) || error;
      if (cause instanceof ReacherError && cause.hint) throw cause;
      if (!settings.REACHER_URL) throw notRunning(`Reacher does not answer at ${url}`);
      const isUntrusted = /CERT|SIGNATURE/.test(systemCode(cause) ?? '');
      throw new ReacherError(
        'unreachable',
        `Reacher does not answer at ${url}: ${messageOf(cause) || systemCode(cause)}`,
        {
          hint: isUntrusted
            ? 'For a private authority, set REACHER_CA_FILE.'
            : 'Check REACHER_URL, and that Reacher runs there.',
        },
      );
    });
    if (response.ok) return response;
    const { data } = errorSchema.safeParse(await response.json().catch(() => undefined));
    throw new ReacherError('unavailable', data?.error ?? `${url} answered ${response.status}`, { hint: data?.hint });
  }
  return {
    open,
    call: async (method, route, input, reply) => reply.parse(await (await open(method, route, input)).json()),
  };
}

function locate({ REACHER_URL: url, REACHER_TOKEN: token, REACHER_DATA_DIR: dataDir }: Whereabouts): LocalAccess {
  if (url && token) return { url, token };
  if (url || token) throw new ReacherError('invalid_setting', 'Set both REACHER_URL and REACHER_TOKEN, or neither');
  try {
    return localAccessSchema.parse(JSON.parse(readFileSync(join(dataDir, LOCAL_ACCESS_FILE), 'utf8')));
  } catch {
    throw notRunning(`No Reacher is running with the data directory ${dataDir}`);
  }
}

function notRunning(message: string): ReacherError {
  return new ReacherError('unreachable', message, {
    hint: 'Start it with "reacher serve", or set REACHER_URL and REACHER_TOKEN for one elsewhere.',
  });
}
