import { ReacherError } from '../errors.js';

const MAX_URL_LENGTH = 16_384;

/** An http(s) URL whose origin is normalised and whose path and query are as typed. */
export interface TypedUrl {
  origin: string;
  hostname: string;
  path: string;
  /** With its `?`, or empty. */
  query: string;
  href: string;
}

const PARTS = /^(?:([a-z][a-z0-9+.-]*):\/\/)?([^/?#]*)([^?#]*)(\?[^#]*)?/i;

/** Splits a URL without the dot-segment removal of `new URL`. A missing scheme means https. */
export function parseUrl(input: string): TypedUrl {
  if (input.length > MAX_URL_LENGTH) {
    throw new ReacherError('invalid_input', `The URL is longer than ${MAX_URL_LENGTH} characters`);
  }
  const [, scheme = 'https', authority = '', typedPath = '', typedQuery = ''] = PARTS.exec(input.trim()) ?? [];
  if (!/^https?$/i.test(scheme)) {
    throw new ReacherError('invalid_input', `Only http and https URLs are supported, not ${scheme}`);
  }
  if (authority.includes('@')) {
    throw new ReacherError('invalid_input', 'A URL must not contain a user name or password');
  }
  const url = /[\\\s]|^$|:$/.test(authority) ? null : URL.parse(`${scheme}://${authority}`);
  // Node 24 turns some names, such as éxn--, into Punycode that it then refuses.
  if (!url || (url.hostname.includes('xn--') && !URL.parse(url.origin))) {
    throw new ReacherError('invalid_input', `"${input.slice(0, 200)}" is not a valid URL`, {
      hint: 'Give it in full, such as https://api.example.com/items.',
    });
  }

  // A trailing dot names the same host, and must not slip past a rule on it.
  if (url.hostname.endsWith('.')) url.hostname = url.hostname.slice(0, -1);
  const path = escapeForWire(typedPath) || '/';
  const query = escapeForWire(typedQuery);
  const { origin, hostname } = url;
  return { origin, hostname, path, query, href: origin + path + query };
}

/** Percent-encodes only what a request line cannot carry. */
function escapeForWire(text: string): string {
  return text.replace(/[^!-~]+/g, (run) => encodeURIComponent(run.toWellFormed()));
}

/** Parses `host`, `*.example.com` or a full origin, with an optional base path. */
export function parseBase(input: string): { origin: string; pathPrefix: string } {
  const { origin, hostname, path, query } = parseUrl(input);
  if (query) throw new ReacherError('invalid_input', `"${input}" must not have a query`);
  if (!/^(\*\.)?[a-z0-9_][a-z0-9._-]*$|^\[.+\]$/.test(hostname)) {
    throw new ReacherError('invalid_input', `"${input}" is not a host name; a wildcard is written *.example.com`);
  }
  return {
    origin,
    pathPrefix: path
      .split('/')
      .filter(Boolean)
      .reduce((prefix, part) => `${prefix}/${part}`, ''),
  };
}

export function isWildcard(origin: string): boolean {
  return origin.includes('*');
}

/** Scheme and port always match exactly; `*.example.com` covers every subdomain, but not example.com. */
export function originMatches(pattern: string, origin: string): boolean {
  const star = pattern.indexOf('*');
  if (star < 0) return pattern === origin;
  return origin.startsWith(pattern.slice(0, star)) && origin.endsWith(pattern.slice(star + 1));
}
