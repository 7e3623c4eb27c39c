import type { Context } from 'hono';
import { readCookie, writeCookie } from './cookies.js';
import { shortened } from './display.js';

/** Ends a form that worked: goes on to a page, which says so once. In a cookie, a link cannot put words there. */
export function done(c: Context, path: string, notice: string, warning = ''): Response {
  for (const [name, text] of Object.entries({ notice, warning })) {
    if (text) writeCookie(c, name, shortened(text, 400), 60);
  }
  return c.redirect(path, 303);
}

export function takeNotice(c: Context, name: 'notice' | 'warning'): string | undefined {
  const text = readCookie(c, name);
  if (text) writeCookie(c, name, '', 0);
  return text;
}
