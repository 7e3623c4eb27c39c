import { z } from 'zod';
import { notDone } from '../page/failures.js';
import type { Element } from './element.js';

// A person aims at a label, at a wrapper or at the month of a date, and means the control that it stands for.
const CONTROL = `function () {
  const host = this.getRootNode().host;
  if (host instanceof HTMLInputElement) return host;
  if (this instanceof HTMLOptionElement) return this.closest('select') ?? this;
  if (this.matches('input, textarea, select, button, a, [aria-checked]') || this.isContentEditable) return this;
  const inner = (this.shadowRoot ?? this).querySelectorAll('input:not([type=hidden]), textarea, select');
  return this.closest('label')?.control ?? (inner.length === 1 && !this.matches('body, html, form') ? inner[0] : this);
}`;

const INSPECT = `function () {
  const type = this instanceof HTMLInputElement ? this.type : '';
  const kind =
    /^(checkbox|radio)$/.test(type) || this.matches('[aria-checked], [aria-pressed]') ? 'toggle'
    : /^(date|time|datetime-local|month|week|color|range)$/.test(type) ? 'picker'
    : type === 'file' ? 'file'
    : this instanceof HTMLSelectElement ? 'list'
    : /^(text|search|url|tel|email|password|number)$/.test(type) || this instanceof HTMLTextAreaElement || this.isContentEditable ? 'text'
    : 'other';
  const obstacle =
    this.matches(':disabled') || this.closest('[aria-disabled=true]') ? 'disabled'
    : (this.readOnly && /text|picker/.test(kind)) || this.matches('[aria-readonly=true]') ? 'read-only'
    : this.closest('[inert]') ? 'inert'
    : undefined;
  return { kind, type, obstacle, origin: self.origin, url: location.href };
}`;

const factsSchema = z.object({
  kind: z.enum(['text', 'picker', 'list', 'toggle', 'file', 'other']),
  /** An input's type, and otherwise empty. */
  type: z.string(),
  obstacle: z.string().optional(),
  /** The origin and the address of its own frame. In a sandboxed frame the origin is `null`. */
  origin: z.string(),
  url: z.string(),
});
export type Control = Element & z.infer<typeof factsSchema>;

const KINDS: Record<Control['kind'], [what: string, hint: string]> = {
  text: ['a text field', 'Use: fill SELECTOR TEXT. If it offers choices, click one after that.'],
  picker: ['a field for a date, time, colour or number', 'Use: fill SELECTOR VALUE'],
  list: ['a list', 'Use: select SELECTOR OPTION'],
  toggle: ['a checkbox, radio button or switch', 'Use: check SELECTOR, or uncheck SELECTOR'],
  file: ['a file field', 'Use: upload SELECTOR FILE_ID'],
  other: ['not a form control', 'If the page draws a control of its own, click it and take a snapshot.'],
};

/** Sets off what a person's edit would, for the source of a function on a control. */
export const ANNOUNCE = `for (const type of ['input', 'change']) this.dispatchEvent(new Event(type, { bubbles: true, composed: true }));`;

export async function inspect(element: Element): Promise<Control> {
  return { ...element, ...factsSchema.parse(await element.call(INSPECT)) };
}

export async function controlOf(element: Element): Promise<Control> {
  return inspect(await element.derive(CONTROL));
}

/** Throws, with the verb to use instead, unless the control is of one of these kinds and can be changed. */
export function demand({ kind, obstacle }: Control, ...kinds: Control['kind'][]): void {
  const [what, hint] = KINDS[kind];
  if (!kinds.includes(kind)) throw notDone(`Nothing was changed: that is ${what}`, hint);
  if (obstacle) throw notDone(`Nothing was changed: that control is ${obstacle}`);
}

export async function focus(element: Element): Promise<void> {
  const source = `function () {
    let host = this;
    while (host.isContentEditable && host.parentElement?.isContentEditable) host = host.parentElement;
    host.focus();
    return host.getRootNode().activeElement === host;
  }`;
  if ((await element.afterwards(source)) !== false) return;
  throw notDone('That element does not take the focus: it may be hidden, disabled or behind a dialog');
}
