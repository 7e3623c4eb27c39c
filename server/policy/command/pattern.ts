import { ReacherError } from '../../core/errors.js';
import type { Effect } from '../../core/rule.js';

const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
const QUOTED = /"([^"]*)"|'([^']*)'/g;

/**
 * The words of a rule's command pattern. Quotes group, and a backslash is an ordinary character, as in a Windows path.
 * Throws for a pattern that would not match what its author meant.
 */
export function parsePattern(pattern: string, effect: Effect): string[] {
  const unquoted = pattern.replace(QUOTED, '_');
  const words = (pattern.match(WORD) ?? []).map((word) => word.replace(QUOTED, '$1$2'));
  const refuse = (why: string): never => {
    throw new ReacherError('invalid_input', `the command pattern \`${pattern}\` ${why}`);
  };
  const [program = ''] = words;
  const [syntax] = /[|&;<>()`$]/.exec(unquoted) ?? [];
  if (/["']/.test(unquoted)) refuse('has a quote that is not closed');
  if (/[‘’“”]|(^|\s)[–—]/.test(unquoted)) refuse('has a typographic quote or dash: type the plain one');
  if (syntax) refuse(`has "${syntax}", but a pattern is the plain words of one command: add a rule for each command`);
  // `rm -rf /*` is a spelling of its own, which a deny may name.
  if (/\*/.test(effect === 'allow' ? unquoted : unquoted.replace(/[/\\]\*(?=\s|$)/g, ''))) {
    refuse('has a wildcard, but a pattern is plain words and already covers any further arguments');
  }
  if (program === '' || program.startsWith('-') || /[/\\]$/.test(program)) refuse('must start with a program');
  if (/\s/.test(program) && !/[/\\=]/.test(program)) refuse('is quoted as a whole: leave the quotes out');
  if (program.endsWith(',')) refuse('is a list: add a rule for each command');
  if (effect === 'allow' ? words.every(isAssignment) : isAssignment(program)) {
    refuse('must start with a program; only an allow may put variables before it');
  }
  return words;
}

function isAssignment(word: string): boolean {
  return /^\w+=/.test(word);
}
