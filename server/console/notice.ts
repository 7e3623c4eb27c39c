import type { Context } from 'hono';
import { readCookie, writeCookie } from './cookies.js';
import { shortened } from './display.js';

/** Ends a form that worked: goes on to a page, which says so once. In a cookie, a link cannot put words there. */
export function done(c: Context, path: string, notice: string): Response {
  writeCookie(c, 'notice', shortened(notice, 400), 60);
  return c.redirect(path, 303);
}

export function takeNotice(c: Context): string | undefined {
  const notice = readCookie(c, 'notice');
  if (notice) writeCookie(c, 'notice', '', 0);
  return notice;
}
