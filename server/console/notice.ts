import type { Context } from 'hono';
import { readCookie, writeCookie } from './cookies.js';
import { shortened } from './display.js';

/** Redirects after a form that worked. The notice travels in a cookie, because anyone can put words in a URL. */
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
