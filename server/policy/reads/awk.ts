import { isKnown, names } from '../command/command.js';
import { firstObjection, type Given, notKnown, notSpelledOut, type Objection } from './entry.js';
import { opensSecret } from './secrets.js';
import { BRACKETS } from './sed.js';

const TOKEN = /[ \t]+|#[^\n\\]*|"(?:\\.|[^"\\\n])*"|[\w.]+|\+\+|--|&&|\|\||[-+*/%^=!<>~?:,;$(){}[\]\n]/y;
const REGEX = new RegExp(String.raw`/(?:\\.|${BRACKETS}|[^\\[/\n])*/`, 'y');
/** The words with which a program runs another, opens a file of its own choosing or sees the environment. */
const REACHES_OUT = /system|getline|extension|ARG[VC]|ENVIRON|SYMTAB/;
const CONDITIONS = names('if while for switch');
/** After these, one awk may take `/` for a division where another starts a regular expression. */
const UNCLEAR = names(
  '++ -- $ condition regex length print printf return else do in case exit delete next break continue',
);

export function checkAwk({ operands: [program, ...files], places }: Given): Objection {
  if (!program) return undefined;
  if (!isKnown(program.shape)) return notSpelledOut(program);
  const culprit = culpritIn(program.shape);
  if (culprit) return `in an awk program, ${notKnown(culprit)}`;
  return firstObjection(files, (file) => opensSecret(file, places));
}

/** The first token that may write or run something. A lone `|` and gawk's `@` are no tokens, and so are culprits. */
function culpritIn(program: string): string | undefined {
  /** For each open parenthesis, whether it holds a condition. */
  const open: boolean[] = [];
  /** How many parentheses were open where the present print statement began. */
  let printing: number | undefined;
  let previous = '\n';
  for (let at = 0; at < program.length; ) {
    const afterValue = /[\w.")\]]$/.test(previous);
    const slash = program[at] === '/';
    if (slash && UNCLEAR.has(previous)) return '/';
    const reader = slash && !afterValue ? REGEX : TOKEN;
    reader.lastIndex = at;
    const [token] = reader.exec(program) ?? [];
    if (!token) return program.charAt(at);
    at += token.length;
    if (/^[ \t#]/.test(token)) continue;

    const isWord = /^[\w.]/.test(token);
    if (isWord && REACHES_OUT.test(token)) return token;
    // An awk that knows no brackets would end the expression at a slash in them.
    if (reader === REGEX && token.slice(1, -1).replace(/\\./g, '').includes('/')) return token;
    if (token === '>' && printing !== undefined && open.length <= printing) return token;
    if (isWord && token.includes('print') && token !== 'sprintf') printing ??= open.length;
    else if (token === ';' || token === '}' || (token === '\n' && afterValue)) printing = undefined;
    if (token === '(') open.push(CONDITIONS.has(previous));
    previous = reader === REGEX ? 'regex' : token === ')' && open.pop() ? 'condition' : token;
  }
  return undefined;
}
