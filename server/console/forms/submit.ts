import type { Context } from 'hono';
import { httpStatusOf, ReacherError } from '../../core/errors.js';
import { type Mistake, mistakesIn } from './mistakes.js';
import { formOf, sentIn } from './sent.js';

/** Makes the page that is drawn next show the sent form as it was typed. */
export function keepTyped(c: Context, mistakes: Mistake[] = []): void {
  c.set('mistakes', new Set(mistakes));
}

/** Handles a form. When the user can put a failure right, they get its page again. */
export async function orAgain(
  c: Context,
  handle: () => Promise<Response>,
  again: () => Response | Promise<Response>,
): Promise<Response> {
  try {
    return await handle();
  } catch (error) {
    if (!(error instanceof ReacherError)) throw error;
    c.status(httpStatusOf(error));
    keepTyped(c, mistakesIn(error, c.req.method === 'GET' ? c.req.query() : sentIn(c)));
    return again();
  }
}

/** Makes the handler of a form on `page`. Choosing one of the form's tabs, or cancelling its question, only draws it again. */
export function submits<C extends Context>(
  page: (c: C) => Promise<Response>,
  handle: (c: C, sent: Record<string, string>) => Promise<Response>,
): (c: C) => Promise<Response> {
  return async (c) => {
    const { _tab, _cancel } = sentIn(c);
    if (_tab === undefined && _cancel === undefined) {
      return orAgain(
        c,
        () => handle(c, formOf(c)),
        () => page(c),
      );
    }
    keepTyped(c);
    return page(c);
  };
}
