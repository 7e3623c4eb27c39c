import { ReacherError } from '../errors.js';

const MODIFIERS = ['Control', 'Shift', 'Alt', 'Meta'];
const NAMED = [
  ...MODIFIERS,
  ...'Enter Tab Escape Space Backspace Delete Insert Home End PageUp PageDown'.split(' '),
  ...'ArrowUp ArrowDown ArrowLeft ArrowRight'.split(' '),
  ...Array.from({ length: 12 }, (_, index) => `F${index + 1}`),
];
const OTHER_NAMES = new Map(
  Object.entries({
    ctrl: 'control',
    cmd: 'meta',
    command: 'meta',
    option: 'alt',
    return: 'enter',
    esc: 'escape',
    del: 'delete',
  }),
);

/** A key with its modifiers, such as `Control+a`. agent-browser reports success for a key that does not exist. */
export function readKey(word: string): string {
  const keys = word.split(/\+(?!$)/).map(keyNamed);
  if (keys.every(Boolean) && keys.slice(0, -1).every((key = '') => MODIFIERS.includes(key))) return keys.join('+');
  throw new ReacherError('invalid_input', `There is no such key. Name one character or one of ${NAMED.join(', ')}`);
}

function keyNamed(typed: string): string | undefined {
  if ([...typed].length === 1) return typed;
  const lower = typed.toLowerCase();
  const name = OTHER_NAMES.get(lower) ?? lower.replace(/^(?=up$|down$|left$|right$)/, 'arrow');
  return /^(?:key|digit)([a-z\d])$/.exec(name)?.[1] ?? NAMED.find((it) => it.toLowerCase() === name);
}
