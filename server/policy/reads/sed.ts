import { isKnown } from '../command/command.js';
import { firstObjection, type Given, notKnown, notSpelledOut, type Objection, valuesOf } from './entry.js';
import { opensSecret } from './secrets.js';

const IN_BRACKETS = String.raw`(?:\[:\w+:\]|\[(?![:.=])|\\\w|[^\][\\\n])`;
/** A bracket expression on whose end every sed and awk agrees. */
export const BRACKETS = String.raw`\[(?:\^|(?!\^))(?:\]|${IN_BRACKETS})${IN_BRACKETS}*\]`;

const pattern = (end: string): string => String.raw`(?:\\.|${BRACKETS}|(?!${end})[^\\[\n])*${end}`;
const text = (end: string): string => String.raw`(?:\\.|(?!${end})[^\\\n])*${end}`;
const MARK = '[/|#,:@!%~=+]';
const ADDRESS = new RegExp(
  String.raw`\d+(?:~\d+)?|[+~]\d+|\$|(?:/${pattern('/')}|\\(${MARK})${pattern('\\1')})[IM]*`,
  'y',
);
/** The commands that only print or change sed's own buffers, which leaves out `w`, `r`, `e` and the like flags of `s`. */
const COMMAND = new RegExp(
  String.raw`\{|(?:${[
    '[pPdDnNgGhHxzF=}]',
    String.raw`[lqQ] *\d*`,
    String.raw`[:btT] *\w*`,
    String.raw`[aic][^\\\n]+(?=\n|$)`,
    String.raw`s(${MARK})${pattern('\\1')}${text('\\1')}[gpiImM\d]*`,
    `y(${MARK})${text('\\2')}${text('\\2')}`,
  ].join('|')})(?=[ \t]*(?:[;\n}]|$))`,
  'y',
);

export function checkSed(given: Given): Objection {
  const expressions = valuesOf(given, '-e --expression');
  const late = given.options.find((option) => option.late && option.value);
  if (late) return `${notKnown(late.name)} after an operand`;
  const scripts = expressions.length > 0 ? expressions : given.operands.slice(0, 1);
  const files = given.operands.slice(expressions.length > 0 ? 0 : 1);
  return (
    firstObjection(scripts, (script) => {
      if (!isKnown(script.shape)) return notSpelledOut(script);
      return onlyPrints(script.shape) ? undefined : `the sed script ${notKnown(script.text)}`;
    }) ?? firstObjection(files, (file) => opensSecret(file, given.places))
  );
}

function onlyPrints(script: string): boolean {
  let at = 0;
  function take(token: RegExp): boolean {
    token.lastIndex = at;
    const found = token.test(script);
    if (found) at = token.lastIndex;
    return found;
  }
  while (take(/[\s;]*/y) && at < script.length) {
    if (take(ADDRESS) && take(/ *, */y) && !take(ADDRESS)) return false;
    take(/ *!? */y);
    if (!take(COMMAND)) return false;
  }
  return true;
}
