import type { Context } from 'hono';
import type { Child, FC, JSX } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import { httpStatusOf, ReacherError } from '../core/errors.js';
import { formOf, type PageEnv } from './context.js';

/** A POST form with its CSRF token. Without `action` it goes to the page's own URL. */
export const Form: FC<{ action?: string; class?: string; enctype?: 'multipart/form-data'; children: Child }> = ({
  children,
  ...attributes
}) => (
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

interface SelectProps {
  label: string;
  name: string;
  /** Pairs of value and label. */
  options: readonly (readonly [string, string])[];
  value?: string;
  help?: Child;
}

export const Select: FC<SelectProps> = ({ label, name, options, value, help }) => (
  <label class="field">
    <span>{label}</span>
    <select name={name}>
      {options.map(([option, text]) => (
        <option value={option} selected={option === value}>
          {text}
        </option>
      ))}
    </select>
    {help && <small>{help}</small>}
  </label>
);

export const TextArea: FC<{ label: string; help?: Child; text?: string } & JSX.IntrinsicElements['textarea']> = ({
  label,
  help,
  text,
  ...area
}) => (
  <label class="field">
    <span>{label}</span>
    <textarea rows={3} autocapitalize="off" autocomplete="off" spellcheck={false} {...area}>
      {text}
    </textarea>
    {help && <small>{help}</small>}
  </label>
);

export const Check: FC<{ name: string; checked?: boolean; children: Child }> = ({ name, checked, children }) => (
  <label class="check">
    <input type="checkbox" name={name} value="true" checked={checked} />
    <span>{children}</span>
  </label>
);

interface ActionProps {
  to: string;
  fields?: Record<string, string>;
  danger?: boolean;
  children: Child;
}

/** A button that is a whole form. */
export const Action: FC<ActionProps> = ({ to, fields = {}, danger, children }) => (
  <Form action={to}>
    {Object.entries(fields).map(([name, value]) => (
      <input type="hidden" name={name} value={value} />
    ))}
    <button type="submit" class={danger ? 'danger' : 'quiet'}>
      {children}
    </button>
  </Form>
);

/** An action that cannot be undone takes a second step, which says what goes. */
export const Confirm: FC<{ to: string; label: string; children: Child }> = ({ to, label, children }) => (
  <details>
    <summary>{label}…</summary>
    <div class="stack">
      <p>{children}</p>
      <Action to={to} danger>
        {label}
      </Action>
    </div>
  </details>
);

/** A form that failed, to be shown again with what was typed. */
export interface Failed {
  error?: ReacherError;
  sent?: Record<string, string>;
}

/** Makes the handler of a form on `page`. A failure shows that page again. */
export function submits<C extends Context>(
  page: (c: C, failed: Failed) => Promise<Response>,
  handle: (c: C, sent: Record<string, string>) => Promise<Response>,
): (c: C) => Promise<Response> {
  return async (c) => {
    const sent = await formOf(c);
    return orAgain(
      c,
      () => handle(c, sent),
      (error) => page(c, { error, sent }),
    );
  };
}

/** The items of a field that lists them. */
export function itemsOf(text = '', separator = /[\s,;]+/): string[] {
  return text.split(separator).flatMap((item) => item.trim() || []);
}
