import type { HttpAction } from '../../core/action.js';
import type { TypedUrl } from '../../core/formats/url.js';
import type { HttpRequest } from '../../core/ports/http.js';

/** A request as it will be sent, with the connection's default headers and without its credential. */
export interface Outgoing extends Omit<HttpRequest, 'url'> {
  url: TypedUrl;
  overrides: string[];
}

export type RequestEffect = Pick<HttpAction, 'writes' | 'why' | 'operation'>;

export const READ: RequestEffect = { writes: false };

export function write(why: string, operation?: string): RequestEffect {
  return { writes: true, why, operation };
}

export function isSafeMethod(method: string): boolean {
  return method === 'GET' || method === 'HEAD' || method === 'OPTIONS';
}

export function textOf({ body = '' }: Outgoing): string {
  return typeof body === 'string' ? body : Buffer.from(body).toString();
}

/** The fields of a query or a form. Some servers also split at a semicolon and others do not, so this has both readings. */
export function parametersIn(encoded: string): [name: string, value: string][] {
  if (!encoded) return [];
  const readings = new Set([encoded, encoded.replaceAll(';', '&')]);
  return [...readings].flatMap((reading) => [...new URLSearchParams(reading)]);
}

/** Undefined for what is not JSON, and for JSON that repeats a key, since parsers differ on which one counts. */
export function unambiguousJson(text: string): unknown {
  const quotesIn = (json: string): number => json.replace(/\\.|[^"\\]+/gs, '').length;
  try {
    const value: unknown = JSON.parse(text);
    return quotesIn(JSON.stringify(value)) === quotesIn(text) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Names taken from a request, short enough for a sentence. */
export function named(names: readonly string[]): string {
  const all = [...new Set(names)].map((name) => name.replace(/[^\w.:-]/g, '?').slice(0, 80));
  return all.slice(0, 5).join(', ') + (all.length > 5 ? ` and ${all.length - 5} more` : '');
}
