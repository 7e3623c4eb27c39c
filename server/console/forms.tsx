import type { Context } from 'hono';
import type { Child, FC, JSX } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import { httpStatusOf, ReacherError } from '../core/errors.js';
import type { PageEnv } from './context.js';

/** A POST form with its CSRF token. Without `action` it goes to the page's own URL. */
export const Form: FC<{ action?: string; class?: string; children: Child }> = ({ children, ...attributes }) => (
  <form method="post" {...attributes}>
    <input type="hidden" name="csrf" value={useRequestContext<PageEnv>().var.formToken} />
    {children}
  </form>
);

export const Field: FC<{ label: string; help?: Child } & JSX.IntrinsicElements['input']> = ({
  label,
  help,
  ...input
}) => (
  <label class="field">
    <span>{label}</span>
    <input type="text" autocapitalize="off" spellcheck={false} {...input} />
    {help && <small>{help}</small>}
  </label>
);

export const Problem: FC<{ error?: ReacherError }> = ({ error }) =>
  error ? (
    <p class="notice bad" role="alert">
      {error.message.replace(/\.?$/, '.')} {error.hint}
    </p>
  ) : null;

/** Handles a form. When the user can put a failure right, they get the form again with its cause. */
export async function orAgain(
  c: Context,
  handle: () => Promise<Response>,
  again: (error: ReacherError) => Response | Promise<Response>,
): Promise<Response> {
  try {
    return await handle();
  } catch (error) {
    if (!(error instanceof ReacherError)) throw error;
    c.status(httpStatusOf(error));
    return again(error);
  }
}
