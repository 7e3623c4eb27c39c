import { type Command, isKnown, type Word } from './command.js';

/**
 * The words of a command that a narrow allow spells out; none if it does not match. The pattern is the command's leading
 * words, or those of a wrapper around it as far as this command's own program. The wrapper is judged as a command too,
 * so one that no rule names is not let through.
 */
export function spelledOut(pattern: readonly string[], command: Command): Word[] {
  let name = command.words[0];
  if (!command.plain || !name) return [];
  for (let at: Command | undefined = command; at; at = at.wrapper?.command) {
    const leading = leadingWords(pattern, at);
    // A pattern that holds a script spells out all of each command in it.
    if (leading.includes(name))
      return command.words.filter((word) => name !== command.words[0] || leading.includes(word));
    name = at.wrapper?.script ?? name;
  }
  return [];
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
