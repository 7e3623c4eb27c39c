import { isKnown, names, type Word } from '../command/command.js';
import { notKnown, notSpelledOut, type Objection } from './entry.js';

const LONG =
  /^--(forest|no-headers?|no-heading|headers|cumulative|(sort|format|pid|ppid|sid|user|group|tty|cols|width)(=.*)?)$/;
/** Letters, of which the last may take a value. The BSD letters, which have no dash, leave out `e`. */
const UNIX = /^-([AadefFHjlLMNTwxyZ]*|aux[fw]*)(?:([CGgoOpqstUu])(.*))?$/;
const BSD = /^([acfhjlmnrsuvwxHSTZ]*)(?:([koOptU])(.*))?$/;
/** When procps cannot read a line in the Unix way it tries the BSD way, where `e` shows the environment. These it can. */
const WITH_E = names('e ef Fe el efl ely Le Lef LFe He Hef HFe Hej Me Ze eo Leo Heo');

export function psGrammar(args: readonly Word[]): Objection {
  const unsure = args.find(({ shape }) => !isKnown(shape));
  if (unsure) return notSpelledOut(unsure);
  const letters = new Set<string>();
  let isValue = false;
  for (const { shape, text } of args) {
    const long = LONG.exec(shape);
    const short = UNIX.exec(shape) ?? BSD.exec(shape);
    if (/env/i.test(shape) || !(isValue || long || short || /^[\d,]+$/.test(shape))) return notKnown(text);
    if (isValue) isValue = false;
    else if (long) isValue = long[2] !== undefined && long[3] === undefined;
    else if (short) {
      const [, flags = '', valued = '', value = ''] = short;
      // In `-ue`, the `e` is a user's name only if there is such a user.
      if (valued !== 'o' && /^[a-z]{0,3}e[a-z]{0,2}$/i.test(value)) return notKnown(text);
      for (const letter of shape.startsWith('-') ? flags + valued : '+') letters.add(letter);
      isValue = valued !== '' && value === '';
    }
  }
  letters.delete('w');
  if (!letters.has('e') || WITH_E.has([...letters].sort().join(''))) return undefined;
  return 'beside these options, `-e` may show the environment of processes';
}
