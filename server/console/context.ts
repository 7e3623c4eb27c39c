import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { createMiddleware } from 'hono/factory';
import { ReacherError } from '../core/errors.js';
import type { Member } from '../core/member.js';
import type { Operation } from '../team/operation.js';
import { enterAdminPage } from '../team/refusals.js';
import { type PauseState, showPause } from '../team/rules/pause.js';
import type { Safeguards } from '../team/team.js';
import type { Mistake } from './forms/mistakes.js';
import type { Values } from './forms/sent.js';
import type { Upload } from './forms/upload.js';

export interface PageEnv {
  Bindings: HttpBindings;
  Variables: {
    /** The client's IP address. */
    address: string;
    publicUrl: string;
    /** What `Form` sends back to prove that it is ours. */
    formToken: string;
    sent: Values;
    /** Set when the sent form is drawn again. A mistake leaves it once the page has shown it. */
    mistakes: Set<Mistake> | undefined;
    /** The file that a form is still sending. */
    upload: Upload | undefined;
    /** Undefined for a stranger. */
    visitor: Member | undefined;
  };
}

/** The pages behind `signedIn`. */
export interface MemberEnv {
  Bindings: HttpBindings;
  Variables: PageEnv['Variables'] & {
    member: Member;
    pause: PauseState;
    /** Runs an operation as the signed-in member. */
    run<Input, Output>(operation: Operation<Input, Output>, input?: object, safeguards?: Safeguards): Promise<Output>;
  };
}

/** A path of ours to go on to. Anything else, such as another site, becomes the home page. */
export function localPath(path: string | undefined): string {
  return path && /^\/(?![/\\])[!-~]*$/.test(path) ? path : '/';
}

/** Sends a stranger to sign in first. */
export const signedIn = createMiddleware<MemberEnv>(async (c, next) => {
  if (!c.var.visitor) {
    // A redirect would lose the text of a note, which the page of an error gives back.
    if (c.var.sent.content)
      throw new ReacherError('unauthenticated', 'Your session has ended', { hint: 'Sign in again.' });
    const { pathname, search } = new URL(c.req.url);
    const comeBack = c.req.method === 'GET' && pathname !== '/';
    return c.redirect(comeBack ? `/signin?next=${encodeURIComponent(pathname + search)}` : '/signin', 303);
  }
  c.set('member', c.var.visitor);
  c.set('pause', await c.var.run(showPause));
  return next();
});

export type Visit = Context<MemberEnv>;

export const adminOnly = createMiddleware<MemberEnv>(async (c, next) => {
  await c.var.run(enterAdminPage, { name: `${c.req.method} ${new URL(c.req.url).pathname}`.slice(0, 300) });
  return next();
});

/** Builds a link in which each value is one path segment or parameter. */
export function href(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(value)));
}
