import type { Context } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';

/** Over https the `__Host-` prefix keeps a sibling subdomain from planting one of our cookies. */
function prefixOf(c: Context): 'host' | undefined {
  return String(c.get('publicUrl')).startsWith('https:') ? 'host' : undefined;
}

export function readCookie(c: Context, name: string): string | undefined {
  return getCookie(c, `reacher_${name}`, prefixOf(c));
}

/** Without `maxAge` it lasts until the browser closes; 0 deletes it. */
export function writeCookie(c: Context, name: string, value: string, maxAge?: number): void {
  setCookie(c, `reacher_${name}`, value, { prefix: prefixOf(c), path: '/', httpOnly: true, sameSite: 'Lax', maxAge });
}
