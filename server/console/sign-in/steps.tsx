import type { Context } from 'hono';
import type { FC } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import { type Proof, SESSION_SECONDS, type Sessions } from '../../auth/sessions.js';
import { localPath } from '../context.js';
import { readCookie, writeCookie } from '../cookies.js';
import { Form } from '../forms/form.js';

export const STEP_PATHS = { code: '/signin/code', enrolment: '/signin/second-factor' };

/** Where the visitor was going. */
export function nextOf(c: Context): string {
  return localPath(c.req.query('next'));
}

export function withNext(path: string, next: string): string {
  return next === '/' ? path : `${path}?next=${encodeURIComponent(next)}`;
}

/** Starts a session in place of the browser's last, and goes on to whatever it still owes, or to `next`. */
export async function enter(c: Context, sessions: Sessions, proof: Proof, next = nextOf(c)): Promise<Response> {
  const { cookie, owes } = await sessions.start(proof, c.get('address'));
  await sessions.end(readCookie(c, 'session') ?? '');
  writeCookie(c, 'session', cookie, SESSION_SECONDS);
  return c.redirect(owes ? withNext(STEP_PATHS[owes], next) : localPath(next), 303);
}

export const StartOver: FC<{ next?: string }> = ({ next }) => (
  <Form action="/signout">
    <input type="hidden" name="next" value={next ?? nextOf(useRequestContext())} />
    <button type="submit" class="link">
      Use another account
    </button>
  </Form>
);
