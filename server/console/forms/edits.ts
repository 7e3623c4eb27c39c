import type { Context } from 'hono';
import { mistakesAt } from './mistakes.js';
import { isSame, parseFields, sentIn, type Values } from './sent.js';

/**
 * The fields that a person changed in a form which showed `values`; one that they cleared is empty. Saving only these
 * keeps what others have changed since. `now` is what the form would show now, and where both changed a field, it throws.
 * Call it in a change's `complete`, so that of two saves at once the second sees the first.
 */
export function editsIn(c: Context, now: Values): Record<string, string> {
  const sent = sentIn(c);
  const shown = parseFields(sent._shown) ?? now;
  const edited = Object.keys({ ...shown, ...now }).filter((name) => !isSame(sent[name], shown[name]));
  const clashes = edited.filter((name) => !isSame(now[name], shown[name]) && !isSame(now[name], sent[name]));
  if (clashes.length > 0) {
    const textOf = (value?: string): string =>
      `Since you opened this page, someone ${value ? `changed this to "${value}"` : 'cleared this'}. Save again to replace that.`;
    throw mistakesAt(Object.fromEntries(clashes.map((name) => [name, textOf(now[name])])), 'conflict');
  }
  return Object.fromEntries(edited.map((name) => [name, sent[name] ?? '']));
}

/** The part of an operation's input that comes from the fields in `edits`. */
export function onlyEdited(input: object, edits: Values): Record<string, unknown> {
  return Object.fromEntries(Object.entries(input).filter(([name]) => Object.hasOwn(edits, name)));
}
