import {
  ANY,
  baseName,
  type Command,
  construct,
  isKnown,
  literal,
  names,
  programOf,
  unknown,
  type Word,
} from './command.js';
import { type Spend, spendOn } from './limits.js';
import { destinations, mergePlaces } from './paths.js';
import { SHELLS } from './unwrap.js';
import { type Dialect, piecesOf, type Token, tokenize, withoutFilterBlocks, wordOf } from './windows-words.js';
import { WRAPPERS } from './wrappers.js';

const INTERPRETERS = new Set([...SHELLS, ...names('cmd powershell pwsh wsl')]);
const LAUNCHERS = new Set([
  ...INTERPRETERS,
  ...WRAPPERS.keys(),
  ...names('. call start runas forfiles start-process saps invoke-command icm start-job sajb invoke-item ii'),
]);
/** Programs whose arguments are only ever text. */
const PRINTERS = names('echo write-output write-host findstr select-string get-help get-command');
const CHANGES_DIRECTORY = names('cd chdir pushd sl set-location push-location');
/** Ways to run text as code, or to run a program under another name. */
const EVALUATES =
  /(?<![\w.-])(iex|invoke-expression|set-alias|new-alias|sal|nal|doskey|add-type)(?![\w.-])|::(create|start)\b|\.invoke\w*\(|\balias:/i;
const CALLS_EXPRESSION = /(?<![&>])&\s*("?\$|\()|(^|[\s;|({=])\.\s*[$(]/;

interface Statement {
  /** The separators on either side. */
  after: string;
  before: string;
  tokens: Token[];
}

/**
 * The commands of a line for cmd or PowerShell. Neither language is parsed: the line is cut at its separators, and
 * denies and asks take any word for a program.
 */
export function readWindows(
  line: string,
  dialect: Dialect,
  from: readonly string[],
  windows: boolean,
  spend: Spend,
): Command[] {
  const commands: Command[] = [];
  const tokens = tokenize(line, dialect);
  let places = from;
  if (hidesCode(line, dialect)) commands.push(construct(line, places, { opaque: true }));
  for (const statement of statementsOf(dialect === 'cmd' ? tokens : withoutFilterBlocks(tokens))) {
    const command = commandOf(statement, dialect, places, windows);
    spendOn(spend, command);
    commands.push(command);
    if (CHANGES_DIRECTORY.has(programOf(command))) {
      places = mergePlaces(places, destinations(places, command.operands, windows));
    } else if (/^(cd[.\\/]|[a-z]:$)/i.test(command.text)) {
      commands.push(construct(command.text, places, { files: [unknown(command.text, false)] }));
      places = [ANY];
    }
  }
  return commands;
}

function hidesCode(line: string, dialect: Dialect): boolean {
  const text = line.replace(/[`^]/g, '');
  if (EVALUATES.test(text.replace(/['"]/g, ''))) return true;
  // cmd expands a variable before it looks for separators, so one that the line sets may hold a command.
  return dialect === 'cmd' ? /\b(set|for)\b/i.test(text) && /[%!]/.test(text) : CALLS_EXPRESSION.test(text);
}

function statementsOf(tokens: Token[]): Statement[] {
  let open: Statement = { after: '', before: '', tokens: [] };
  const statements = [open];
  for (const token of tokens) {
    if (token.kind === 'separator') {
      open.before = token.raw;
      open = { after: token.raw, before: '', tokens: [] };
      statements.push(open);
    } else open.tokens.push(token);
  }
  return statements.filter((statement) => statement.tokens.length > 0);
}

function commandOf(
  { after, before, tokens }: Statement,
  dialect: Dialect,
  places: readonly string[],
  windows: boolean,
): Command {
  const words: Word[] = [];
  const files: Word[] = [];
  for (const [index, { kind, raw }] of tokens.entries()) {
    if (kind !== 'word') continue;
    const previous = tokens[index - 1];
    const word = wordOf(raw, dialect, windows);
    if (previous?.kind !== 'redirect' || previous.raw.includes('&')) words.push(word);
    else if (!isNowhere(raw, dialect, windows)) files.push(word);
  }
  if (dialect === 'powershell' && before === '(') words.push(unknown('(…)', true));

  const text = tokens.map(({ raw }) => raw).join(' ');
  const program = programOf({ words });
  const pieces = words.flatMap((word) => piecesOf(word, dialect, windows));
  // After a quoted word PowerShell reads an expression, where a cast such as `[IO.StreamWriter]'f'` runs a constructor.
  const computes = /[$`^%!@#]|^['"].*\[/s.test(text.replace(/>\s*\$null/gi, ''));
  const plain = files.length === 0 && !/[(){}]/.test(after + before) && !computes;
  const mentions =
    plain && PRINTERS.has(program) ? words.slice(0, 1) : words.flatMap((word) => mentionsIn(word, dialect, windows));
  // A cmdlet takes its operands from the pipeline too.
  if (dialect === 'powershell' && after === '|') mentions.push(unknown('…', false));
  const computed = dialect === 'cmd' || after === '&' ? !isKnown(baseName(words[0]?.shape ?? '')) : false;
  const opaque = computed || launchesUnknown(LAUNCHERS.has(program) ? [...pieces, ...words.slice(-1)] : words, program);
  const lists = words.slice(1).flatMap((word) => (word.text.includes(',') ? piecesOf(word, dialect, windows) : [word]));
  // In `'C:\a' | Remove-Item` the first word is a value, not a program.
  const piped =
    dialect === 'powershell' && before === '|' && after !== '&' && /^['"$]/.test(text) ? words.slice(0, 1) : [];
  const operands = LAUNCHERS.has(program) ? pieces.slice(1) : [...piped, ...lists];
  const fields = { words, operands, files, mentions, windows, opaque };
  return construct(text, places, { ...fields, plain: plain && !opaque, piped: after === '|' });
}

function isNowhere(target: string, dialect: Dialect, windows: boolean): boolean {
  if (dialect === 'powershell' && /^\$null$/i.test(target)) return true;
  return windows ? /^nul$/i.test(target) : target === '/dev/null';
}

function mentionsIn(word: Word, dialect: Dialect, windows: boolean): Word[] {
  const pieces = piecesOf(word, dialect, windows);
  return (pieces.length === 1 && pieces[0]?.text === word.text ? [word] : [word, ...pieces]).flatMap(withSwitches);
}

/** cmd needs no space before a switch, nor after the `@` that silences a line: `@rd/s/q`. */
function withSwitches(word: Word): Word[] {
  if (!/^(@[\w.]+|@?[\w.]*(\/\w+)+)$/.test(word.text)) return [word];
  return [
    word,
    ...word.text
      .replace('@', '')
      .split(/(?=\/)/)
      .map(literal),
  ];
}

/** Whether a launcher is given a variable or an encoded script, or an interpreter no script but its input. */
function launchesUnknown(words: Word[], program: string): boolean {
  const nameOf = (word: Word): string => programOf({ words: [word] });
  const at = LAUNCHERS.has(program) ? 0 : words.findIndex((word) => INTERPRETERS.has(nameOf(word)));
  if (at < 0) return false;
  const args = words.slice(at + 1);
  if (args.some(({ text, shape }) => shape.includes(ANY) || /[$%]/.test(text))) return true;
  if (!words.some((word) => INTERPRETERS.has(nameOf(word)))) return false;
  if (args.some(({ text }) => /^(--?|\/)(e|ec|en|enc\w*)$/i.test(text))) return true;
  const last = words.at(-1);
  return (
    LAUNCHERS.has(program) &&
    last !== undefined &&
    (INTERPRETERS.has(nameOf(last)) || last.text === '-' || args.every(({ text }) => /^[-/]\w+$/.test(text)))
  );
}
