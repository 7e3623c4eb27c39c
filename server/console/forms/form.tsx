import { randomBytes } from 'node:crypto';
import { html } from 'hono/html';
import { type Child, createContext, type FC, useContext } from 'hono/jsx';
import { RequestContext, useRequestContext } from 'hono/jsx-renderer';
import type { PageEnv } from '../context.js';
import { Sentence } from '../display.js';
import type { Mistake } from './mistakes.js';
import { isSame, parseFields, type Values } from './sent.js';

/** A form that comes back: its fields, the values that it had shown, and the mistakes not yet shown. */
interface Back {
  sent: Values;
  shown: Values;
  mistakes: Set<Mistake>;
}

interface FormState {
  values: Values;
  back?: Back;
  /** How many fields have been drawn so far, and how many of them have a value or a mistake. */
  fields: number;
  inUse: number;
}

export const FormContext = createContext<FormState | undefined>(undefined);

/** What a field holds, and what is wrong with it. What a person typed wins over the values of its form. */
export function useField(name = ''): { value?: string; mistakes: string[] } {
  const form = useContext(FormContext);
  if (!form) return { mistakes: [] };
  const { values, back } = form;
  const isTyped = back && !isSame(back.sent[name], back.shown[name]);
  const value = isTyped ? (back.sent[name] ?? '') : (values[name] ?? back?.sent[name]);
  const mine = [...(back?.mistakes ?? [])].filter(({ field }) => field === name);
  for (const mistake of mine) back?.mistakes.delete(mistake);
  form.fields++;
  if (value || mine.length > 0) form.inUse++;
  return { value, mistakes: mine.map(({ text }) => text) };
}

/** Shows the mistakes that no field has shown. The fields must be rendered first, which is what `html` is for here. */
const Problems: FC<{ of: Set<Mistake> | undefined }> = ({ of }) => {
  const texts = [...(of ?? [])].map(({ text }) => text);
  of?.clear();
  return texts.length > 0 ? (
    <p class="notice bad" tabindex={-1} autofocus role="alert">
      <Sentence text={texts.join(' ')} />
    </p>
  ) : null;
};

/** A page's content, after whatever went wrong that none of its forms shows. */
export const WithProblems: FC<{ children: Child }> = ({ children }) => {
  const content = html`${children}`;
  return (
    <>
      <Problems of={useContext(RequestContext)?.get('mistakes')} />
      {content}
    </>
  );
};

/** A field that shows what was typed hides a colleague's change. Its earlier value is kept, so that a save still notices. */
function unseenIn(values: Values, { sent, shown, mistakes }: Back): Values {
  const told = new Set([...mistakes].map(({ field }) => field));
  const hidden = Object.keys(values).filter((name) => !isSame(sent[name], shown[name]) && !told.has(name));
  return Object.fromEntries(hidden.map((name) => [name, shown[name] ?? '']));
}

interface FormProps {
  /** Without it the form goes to the page's own URL. */
  action?: string;
  /** Tells apart forms with the same action. */
  name?: string;
  /** What its fields show at first. `editsIn` compares with these. */
  values?: Values;
  /** For a form that changes nothing, such as a test: sending it again runs it again. */
  repeatable?: boolean;
  class?: string;
  enctype?: 'multipart/form-data';
  children: Child;
}

/** A POST form. It is sent once, and if it comes back it has what was typed, with each mistake beside its field. */
export const Form: FC<FormProps> = ({ name, values, repeatable, children, ...attributes }) => {
  const c = useRequestContext<PageEnv>();
  const { sent, formToken, mistakes } = c.var;
  const wasSent = new URL(attributes.action ?? '', c.req.url).pathname === new URL(c.req.url).pathname;
  const back = wasSent && sent._form === name && mistakes && { sent, shown: parseFields(sent._shown) ?? {}, mistakes };
  const state: FormState = { values: values ?? {}, back: back || undefined, fields: 0, inUse: 0 };
  const _shown = values && JSON.stringify({ ...values, ...(back && unseenIn(values, back)) });
  const content = html`${<FormContext.Provider value={state}>{children}</FormContext.Provider>}`;
  const _once = repeatable ? undefined : randomBytes(16).toString('base64url');
  return (
    <form method="post" {...attributes}>
      <Hidden fields={{ csrf: formToken, _once, _form: name, _shown }} />
      {back && state.fields > 0 && <Problems of={mistakes} />}
      {content}
    </form>
  );
};

/** A GET form, such as a search. It shows what the URL asks for, with each of `mistakes` beside its field. */
export const QueryForm: FC<{ action: string; mistakes?: Set<Mistake>; children: Child }> = (props) => {
  const { action, mistakes = new Set<Mistake>(), children } = props;
  const back = { sent: useRequestContext().req.query(), shown: {}, mistakes };
  const content = html`${<FormContext.Provider value={{ values: {}, back, fields: 0, inUse: 0 }}>{children}</FormContext.Provider>}`;
  return (
    <form action={action}>
      <Problems of={mistakes} />
      {content}
    </form>
  );
};

export const Hidden: FC<{ fields: Values }> = ({ fields }) => (
  <>
    {Object.entries(fields).map(
      ([name, value]) => value !== undefined && <input type="hidden" name={name} value={value} />,
    )}
  </>
);

interface ActionProps {
  to: string;
  fields?: Values;
  danger?: boolean;
  children: Child;
}

/** A button that is a whole form. */
export const Action: FC<ActionProps> = ({ to, fields = {}, danger, children }) => (
  <Form action={to}>
    <Hidden fields={fields} />
    <button type="submit" class={danger ? 'danger' : 'quiet'}>
      {children}
    </button>
  </Form>
);
