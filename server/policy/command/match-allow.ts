import { type Command, isKnown, names, programOf, type Word } from './command.js';
import { isFlag } from './flags.js';
import { HOME, isRooted } from './paths.js';

/** A read and a write of a call's `path` are judged as these, so an allow on one of them and a file is for that file. */
export const FILE_COMMANDS = names('cat tee');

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

/**
 * Whether a command reaches other files than those that an allow names in its `own` words. A relative path is the one in
 * the home directory, unless the allow `hasDirectories` of its own.
 */
export function reachesOtherFiles(own: readonly Word[], command: Command, hasDirectories: boolean): boolean {
  const files = own.slice(1).filter(({ shape }) => !isFlag(shape) && shape !== '--');
  if (command.mentions || !FILE_COMMANDS.has(programOf(command)) || files.length === 0) return false;
  const isElsewhere = !hasDirectories && command.places.some((place) => place !== HOME);
  return own.length < command.words.length || (isElsewhere && files.some(({ shape }) => !isRooted(shape)));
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
