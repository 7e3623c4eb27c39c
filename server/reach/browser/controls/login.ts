import { ReacherError } from '../../../core/errors.js';
import type { Login } from '../secrets.js';
import { ANNOUNCE, type Control, focus } from './control.js';

// A part of a password would pass the scrubber, so the field is emptied if it is cut short, edited or revealed.
// React copies a field's value into its attribute, where a selector could test it letter by letter.
const FILL_PASSWORD = `function (password) {
  if (this.type !== 'password' || this.readOnly || (this.maxLength >= 0 && this.maxLength < password.length)) return false;
  const set = (value) => {
    this.value = value;
    ${ANNOUNCE}
  };
  set(password);
  const wipe = () => this.value === password && set('');
  this.addEventListener('beforeinput', ({ inputType }) => /^insert(LineBreak|Paragraph)$/.test(inputType) || wipe(), true);
  const guard = () => {
    this.removeAttribute('value');
    if (this.type !== 'password') wipe();
  };
  guard();
  new MutationObserver(guard).observe(this, { attributeFilter: ['type', 'value'] });
  if (this.value === password) return true;
  set('');
  return false;
}`;

// Many sites have a row of boxes, with one digit in each.
const FILL_CODE = `function (code) {
  const row = [...(this.form ?? this.getRootNode()).querySelectorAll('input[maxlength="1"]')];
  const isRow = this.maxLength === 1;
  const fields = isRow ? row.slice(row.indexOf(this)).slice(0, code.length) : [this];
  if (isRow ? fields.length < code.length : this.maxLength >= 0 && this.maxLength < code.length) return false;
  const set = function (value) { this.focus(); this.value = value; ${ANNOUNCE} };
  fields.forEach((field, index) => set.call(field, isRow ? code[index] : code));
  return true;
}`;

/** Types a site login's password or one-time code, if the control is on the login's own origin. */
export async function typeLogin(control: Control, login: Login): Promise<void> {
  const { origin, kind, type, obstacle } = control;
  const isCode = login.part === 'totp';
  if (origin !== login.origin) throw refused(login, `it is for ${login.origin}, and that field is on ${origin}`);
  if (!isCode && type !== 'password') throw refused(login, 'that is not a password field');
  if (kind !== 'text' || !type) throw refused(login, 'that is not a field of one line');
  if (obstacle) throw refused(login, `that field is ${obstacle}`);
  await focus(control);
  const isTaken = await control.afterwards(isCode ? FILL_CODE : FILL_PASSWORD, login.reveal());
  if (isTaken === false) throw refused(login, 'the field does not take it whole');
}

function refused({ name }: Login, why: string): ReacherError {
  return new ReacherError('secret_refused', `The site login ${name} was not typed: ${why}`);
}
