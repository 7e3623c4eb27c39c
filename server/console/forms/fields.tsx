import { html } from 'hono/html';
import { type Child, type FC, type JSX, useContext } from 'hono/jsx';
import { Sentence } from '../display.js';
import { FormContext, useField } from './form.js';

interface Labelled {
  label: string;
  help?: Child;
}

/** Without a script, only the focus can bring a mistake far down a page into view. */
const marks = (mistakes: string[]): object => (mistakes.length > 0 ? { 'aria-invalid': 'true', autofocus: true } : {});

const Mistakes: FC<{ of: string[] }> = ({ of }) =>
  of.length > 0 ? (
    <small class="mistake" role="alert">
      <Sentence text={of.join(' ')} />
    </small>
  ) : null;

const Label: FC<Labelled & { mistakes: string[]; children: Child }> = ({ label, help, mistakes, children }) => (
  // biome-ignore lint/a11y/noLabelWithoutControl: the control is its child.
  <label class="field">
    <span>{label}</span>
    {children}
    <Mistakes of={mistakes} />
    {help && <small>{help}</small>}
  </label>
);

/** A password or a one-time code is never sent back. */
export const Field: FC<Labelled & JSX.IntrinsicElements['input']> = ({ label, help, ...input }) => {
  const { value = input.value, mistakes } = useField(input.name);
  const isSecret = input.type === 'password' || input.autocomplete === 'one-time-code';
  const state = { value: isSecret ? undefined : value, ...marks(mistakes) };
  return (
    <Label label={label} help={help} mistakes={mistakes}>
      <input type="text" autocapitalize="off" spellcheck={false} {...input} {...state} />
    </Label>
  );
};

/** Pairs of value and label. */
export type Options = readonly (readonly [string, string])[];

const MAX_OPTIONS = 100;

interface SelectProps extends Labelled {
  name: string;
  options: Options;
  value?: string;
  /** What to type, once there are too many options to choose from. */
  typed?: string;
}

/** With more options than anyone would scroll through, it is a text field for an option's value. */
export const Select: FC<SelectProps> = (props) => {
  const { label, help, name, options, typed = 'Type its name.' } = props;
  if (options.length > MAX_OPTIONS) return <Field label={label} name={name} value={props.value} help={typed} />;
  const { value = props.value, mistakes } = useField(name);
  // A browser would show the first option in place of a missing one, and for a rule that is Everyone.
  const missing: Options = value && !options.some(([option]) => option === value) ? [[value, value]] : [];
  return (
    <Label label={label} help={help} mistakes={mistakes}>
      <select name={name} {...marks(mistakes)}>
        {[...missing, ...options].map(([option, text]) => (
          <option value={option} selected={option === value}>
            {text}
          </option>
        ))}
      </select>
    </Label>
  );
};

export const TextArea: FC<Labelled & { text?: string; secret?: boolean } & JSX.IntrinsicElements['textarea']> = ({
  label,
  help,
  text,
  secret,
  ...area
}) => {
  const { value = text ?? '', mistakes } = useField(area.name);
  return (
    <Label label={label} help={help} mistakes={mistakes}>
      <textarea rows={3} autocapitalize="off" autocomplete="off" spellcheck={false} {...area} {...marks(mistakes)}>
        {/* A browser drops the first line end of a text area, so it gets one to drop. */}
        {secret ? '' : `\n${value}`}
      </textarea>
    </Label>
  );
};

export const Check: FC<{ name: string; children: Child }> = ({ name, children }) => {
  const { value, mistakes } = useField(name);
  return (
    <label class="check">
      <input type="checkbox" name={name} value="true" checked={Boolean(value)} {...marks(mistakes)} />
      <span>
        {children}
        <Mistakes of={mistakes} />
      </span>
    </label>
  );
};

/** Fields that few need. They are folded away unless one of them has a value or a mistake. */
export const Fold: FC<{ summary: string; children: Child }> = ({ summary, children }) => {
  const form = useContext(FormContext);
  const before = form?.inUse;
  const content = html`${<div class="stack">{children}</div>}`;
  return (
    <details open={form?.inUse !== before}>
      <summary>{summary}</summary>
      {content}
    </details>
  );
};

/** Tabs that send their form along, so that what was typed stays. The one chosen comes back as `_tab`. */
export const FormTabs: FC<{ tabs: Options; current: string; action: string }> = ({ tabs, current, action }) => (
  <div class="tabs">
    {/* Enter presses a form's first button, which must not be a tab. */}
    <button type="submit" class="unseen" tabindex={-1}>
      Send the form
    </button>
    {tabs.map(([tab, label]) => (
      <button
        type="submit"
        name="_tab"
        value={tab}
        formaction={action}
        formnovalidate
        aria-current={tab === current ? 'true' : undefined}
      >
        {label}
      </button>
    ))}
  </div>
);
