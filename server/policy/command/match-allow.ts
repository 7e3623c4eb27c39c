import { type Command, isKnown, type Word } from './command.js';

/**
 * Whether a narrow allow covers a command: the pattern is its leading words, or those of a wrapper around it as far as
 * this command's own program. The wrapper is judged as a command too, so one that no rule names is not let through.
 */
export function allows(pattern: readonly string[], command: Command): boolean {
  let name = command.words[0];
  if (!command.plain || !name) return false;
  for (let at: Command | undefined = command; at; at = at.wrapper?.command) {
    if (leadingWords(pattern, at).includes(name)) return true;
    name = at.wrapper?.script ?? name;
  }
  return false;
}

/** The words that the pattern spells out, or none if it is not how the command starts. */
function leadingWords(pattern: readonly string[], { assignments, words, windows }: Command): Word[] {
  const leading = [...assignments, ...words.slice(0, pattern.length)].slice(0, pattern.length);
  const fold = (text: string): string => (windows ? text.toLowerCase() : text);
  const same = pattern.every((expected, index) => {
    const word = leading[index];
    return word !== undefined && isKnown(word.shape) && fold(word.text) === fold(expected);
  });
  return same ? leading : [];
}
