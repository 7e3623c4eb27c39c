import { z } from 'zod';
import { listNames } from '../../../core/ports/driver.js';
import { notDone } from '../page/failures.js';
import { ANNOUNCE, type Control } from './control.js';
import { pickerValue } from './picker-value.js';

const FORMATS: Record<string, string> = {
  date: '2026-03-31',
  time: '17:45',
  'datetime-local': '2026-03-31T17:45',
  month: '2026-03',
  week: '2026-W14',
  color: '#1a2b3c',
  range: 'a number on one of its steps',
};

// A control empties or rounds a value that it cannot hold, so a copy tries it first.
const TRY = `function (value) {
  const copy = this.cloneNode();
  copy.value = value;
  const { rangeUnderflow, rangeOverflow } = copy.validity;
  return { holds: copy.value === value && !rangeUnderflow && !rangeOverflow, min: this.min, max: this.max };
}`;
const SET = `function (value) { this.focus(); this.value = value; ${ANNOUNCE} return this.value === value; }`;

const OPTIONS = `function () {
  const options = [...this.options].map((it) => ({ value: it.value, label: it.label, disabled: it.matches(':disabled') }));
  return { multiple: this.multiple, options };
}`;
const CHOOSE = `function (indexes) {
  this.focus();
  const options = [...this.options];
  if (this.multiple) options.forEach((it, index) => { it.selected = indexes.includes(index); });
  else this.selectedIndex = indexes[0];
  const chosen = () => [...this.selectedOptions].map((it) => it.value).join();
  const wanted = chosen();
  ${ANNOUNCE}
  return chosen() === wanted;
}`;

const IS_ON = `function () {
  if (!this.isConnected) return undefined;
  const isNative = this.matches('input[type=checkbox], input[type=radio]');
  return isNative ? this.checked : (this.ariaChecked ?? this.ariaPressed) === 'true';
}`;
const SOON = `async function (wanted) {
  const isOn = () => (${IS_ON}).call(this);
  for (let tries = 0; tries < 20 && isOn() === !wanted; tries++) await new Promise((done) => setTimeout(done, 50));
  return isOn();
}`;
const IS_AIMABLE = `function () {
  const { width, height } = this.getBoundingClientRect();
  return width > 2 && height > 2 && this.checkVisibility({ visibilityProperty: true, opacityProperty: true });
}`;

const triedSchema = z.object({ holds: z.boolean(), min: z.string(), max: z.string() });
const listSchema = z.object({
  multiple: z.boolean(),
  options: z.array(z.object({ value: z.string(), label: z.string(), disabled: z.boolean() })),
});

const undone = (): Error => notDone('The page did not keep the change');
const folded = (text: string): string => text.replace(/\s+/g, ' ').trim().toLowerCase();

export async function setPicker(control: Control, text: string): Promise<void> {
  const value = pickerValue(control.type, text);
  const { holds, min, max } = triedSchema.parse(await control.call(TRY, value));
  if (!holds) {
    const limits = `${min && `, from ${min}`}${max && `, up to ${max}`}`;
    throw notDone(
      'Nothing was changed: the field does not take that value',
      `It takes: ${FORMATS[control.type]}${limits}`,
    );
  }
  if ((await control.afterwards(SET, value)) === false) throw undone();
}

/** Each wanted option is named by its value or its label. */
export async function choose(control: Control, wanted: readonly string[]): Promise<void> {
  const { multiple, options } = listSchema.parse(await control.call(OPTIONS));
  if (wanted.length > 1 && !multiple) {
    throw notDone('Nothing was changed: the list takes one option', 'Quote an option that has spaces.');
  }
  const indexes = wanted.map((name) => {
    const option =
      options.find(({ value }) => value === name) ??
      options.find(({ label }) => label === name) ??
      options.find(({ value, label }) => [value, label].map(folded).includes(folded(name)));
    if (option && !option.disabled) return options.indexOf(option);
    const open = options.filter(({ disabled }) => !disabled).map(({ label }) => label);
    throw notDone(
      `Nothing was changed: ${option ? 'that option is disabled' : 'the list has no such option'}`,
      `It has: ${listNames(open)}.`,
    );
  });
  if ((await control.afterwards(CHOOSE, indexes)) === false) throw undone();
}

/** `click` aims the mouse at it, which cannot be done to a box that the page hides behind a drawing of its own. */
export async function toggle(control: Control, wanted: boolean, click?: () => Promise<unknown>): Promise<void> {
  if ((await control.call(IS_ON)) === wanted) return;
  if (control.type === 'radio' && !wanted)
    throw notDone('A radio button cannot be unchecked', 'Check another of its group.');
  if (click && (!control.type || (await control.call(IS_AIMABLE)))) await click();
  else await control.afterwards('function () { this.click(); }');
  if ((await control.afterwards(SOON, wanted)) === !wanted) throw undone();
}
