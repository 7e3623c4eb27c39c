import { ANY, isKnown, type Word } from '../command/command.js';
import { destinations } from '../command/paths.js';
import { type Given, notKnown, notSpelledOut, type Objection } from './entry.js';
import { opensSecret } from './secrets.js';

/** Each option's name, with the mark that it has in its entry. */
export type Marks = ReadonlyMap<string, string>;

const TAKES_NEXT = /[=~</]/;
/** There is one for each list in the catalogue, and no more. */
const parsed = new Map<string, Marks>();

export function marksOf(list: string, words = false): Marks {
  const key = `${words} ${list}`;
  const marks = parsed.get(key) ?? new Map(list.split(/\s+/).flatMap((item) => optionsIn(item, words)));
  parsed.set(key, marks);
  return marks;
}

function optionsIn(item: string, words: boolean): [string, string][] {
  const name = item.replace(/[=~?</]+$/, '');
  const letters = [...name.slice(1).replace('#', '0123456789')].map((letter) => `-${letter}`);
  return (words || name.startsWith('--') ? [name] : letters).map((each) => [each, item.slice(name.length)]);
}

/** Adds the options in one word to `given`, and takes the values that follow it from `rest`. */
export function takeOptions(word: Word, rest: Iterator<Word>, marks: Marks, words: boolean, given: Given): Objection {
  const { shape } = word;
  const from = (start: number): Word => ({ ...word, text: word.text.slice(start), shape: shape.slice(start) });
  if (words || shape.startsWith('--')) {
    const [name = ''] = shape.split('=', 1);
    if (!isKnown(name)) return notSpelledOut(word);
    return takeOption(name, marks.get(name), name === shape ? undefined : from(name.length + 1), rest, given);
  }
  for (let at = 1; at < shape.length; at++) {
    const name = `-${shape.charAt(at)}`;
    if (!isKnown(name)) return notSpelledOut(word);
    const mark = marks.get(name);
    if (mark !== '') return takeOption(name, mark, at + 1 < shape.length ? from(at + 1) : undefined, rest, given);
    given.options.push({ name, late: given.operands.length > 0 });
  }
  return undefined;
}

function takeOption(
  name: string,
  mark: string | undefined,
  attached: Word | undefined,
  rest: Iterator<Word>,
  given: Given,
): Objection {
  if (mark === undefined) return notKnown(name);
  const count = attached || !TAKES_NEXT.test(mark) ? 0 : mark.length;
  const detached = Array.from({ length: count }, (): Word | undefined => rest.next().value).flatMap((it) => it ?? []);
  const value = attached ?? detached[0];
  given.options.push({ name, value, late: given.operands.length > 0 });
  for (const word of attached ? [attached] : detached) {
    if (word.splits || (mark !== '~' && word.shape.includes(ANY))) return notSpelledOut(word);
    if (attached) continue;
    // Should some version of the program take no value here, this word would be an option.
    if (mark !== '~' && /^-[-a-z]/i.test(word.shape)) return `${notKnown(word.text)} after \`${name}\``;
    // A wildcard may become several words, of which only the first is the value.
    if (!isKnown(word.shape.replaceAll(ANY, ''))) given.operands.push(word);
  }
  if (value && mark === '/') given.places = destinations(given.places, [value]);
  if (!value || mark !== '<') return undefined;
  // To tar and compose, a name with a colon is on another machine.
  return value.shape.includes(':') ? notKnown(value.text) : opensSecret(value, given.places);
}
