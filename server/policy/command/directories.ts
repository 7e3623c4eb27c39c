import { ANY, type Command, isKnown, literal, names, programOf, WILD, type Word } from './command.js';
import { isFlag } from './flags.js';
import { foldWindowsPath, HOME, isRooted, isWithin, resolvePath } from './paths.js';

const DEVICES = /^\/dev\/(null|zero|u?random|stdin|stdout|stderr|fd\/\d+)$/;
/** Programs whose arguments name no file. */
const PRINTERS = names('echo printf sleep exit tr write-output write-host');
/** Programs that work on the current directory when given no other. */
const LISTERS = names('ls du find tree dir gci get-childitem');
/** Programs for which even a bare word is a file. */
const FILE_PROGRAMS = new Set([
  ...LISTERS,
  ...names(`cat tac head tail less more wc stat file strings xxd od base64 nl sort uniq diff cmp md5sum sha256sum zcat
    cp mv rm ln touch mkdir rmdir tee truncate shred gzip gunzip zip unzip cd pushd source . grep egrep fgrep sed awk jq
    type del erase rd copy move gc get-content set-content add-content out-file new-item remove-item copy-item move-item
    set-location`),
]);
/** Programs whose first operand is an expression, with their options that take a value which is no file. */
const EXPRESSION_FIRST: ReadonlyMap<string, RegExp> = new Map([
  ['grep', /^-[ABCem]$/],
  ['egrep', /^-[ABCem]$/],
  ['fgrep', /^-[ABCem]$/],
  ['sed', /^-e$/],
  ['awk', /^-[Fve]$/],
  ['jq', /^--indent$/],
]);

export interface Trespass {
  /** As the command spells it. */
  path: string;
  /** Outside the directories, not known before it runs, or relative to a directory that is not known to be inside. */
  why: 'outside' | 'unknown' | 'relative';
}

/** Whether a call's `cwd` is inside one of the directories. */
export function startsWithin(cwd: string, directories: readonly string[], windows: boolean): boolean {
  return inside(resolvePath(HOME, windows ? foldWindowsPath(cwd) : cwd, windows), directories, windows);
}

/** The first path that a command names and that is not sure to be inside one of the directories. */
export function findTrespass(command: Command, directories: readonly string[]): Trespass | undefined {
  if (command.opaque) return { path: command.text, why: 'unknown' };
  const { places, windows = false } = command;
  for (const { text, shape } of pathsOf(command)) {
    if (shape.includes(ANY)) return { path: text, why: 'unknown' };
    const from = isRooted(shape, windows) ? [HOME] : places;
    const strays = from.filter((place) => !inside(resolvePath(place, shape, windows), directories, windows));
    if (strays.length === 0 || DEVICES.test(shape)) continue;
    const adrift = !isRooted(shape, windows) && strays.every((place) => !inside(place, directories, windows));
    return { path: text, why: adrift ? 'relative' : 'outside' };
  }
  return undefined;
}

function inside(path: string, directories: readonly string[], windows: boolean): boolean {
  return directories.some((each) => isWithin(path, resolvePath(HOME, windows ? foldWindowsPath(each) : each, windows)));
}

function pathsOf(command: Command): Word[] {
  const { assignments, words, operands, files, windows = false } = command;
  const program = programOf(command);
  if (PRINTERS.has(program))
    return [...files, ...operands.filter(({ shape }) => shape.includes(WILD) && shape.includes('/'))];

  const takesFiles = FILE_PROGRAMS.has(program);
  const isSwitch = (shape: string): boolean =>
    windows && (takesFiles ? /^\/[a-z?](:[\w-]*)?$/ : /^\/[\w?-]+(:\w*)?$/).test(shape);
  const args = withoutExpression(program, operands).filter(({ shape }) => !isSwitch(shape));
  const firstTest = program === 'find' ? args.findIndex(({ shape }) => isFlag(shape)) : -1;
  const bare = (firstTest < 0 ? args : args.slice(0, firstTest)).filter(
    ({ shape }) => !isFlag(shape) && !/^[+-]?\d+$/.test(shape),
  );
  const implied = bare.length > 0 ? [] : LISTERS.has(program) ? ['.'] : program === 'cd' && !windows ? [HOME] : [];
  const mentioned = [...(words.length > 0 ? assignments : []), ...args].flatMap(valuesIn);
  return [
    ...files,
    ...mentioned.filter(({ shape }) => looksLikePath(shape, windows)),
    ...(takesFiles ? bare : []),
    ...implied.map(literal),
  ];
}

/** The word itself, and what follows the mark in `--file=x`, `of=x`, `-fx`, `-Path:x`, `@x` and `file://x`. */
function valuesIn(word: Word): Word[] {
  const { shape } = word;
  if (!shape.includes(ANY) && /^(?!file:)[a-z][a-z\d+]+:\/\//i.test(shape) && !shape.includes('/..')) return [];
  const value = shape.replace(/^([\w.-]+=|[-/]\w+:|-[a-z]+(?=[/~]|\.\.))?@?(file:(\/\/)?)?/i, '');
  const named = isFlag(shape) || /^[\w.-]+=\//.test(shape);
  return value === shape ? [word] : [...(named ? [] : [word]), { ...word, shape: value }];
}

function looksLikePath(shape: string, windows: boolean): boolean {
  if (shape.includes(ANY)) return true;
  return isRooted(shape, windows) || shape.startsWith('.') || shape.includes('/');
}

function withoutExpression(program: string, operands: Word[]): Word[] {
  const takesValue = EXPRESSION_FIRST.get(program);
  if (!takesValue) return operands;
  const isValue = (index: number): boolean => takesValue.test(operands[index - 1]?.shape ?? '');
  const args = operands.filter(({ splits }, index) => splits || !isValue(index) || isValue(index - 1));
  // With `-e` or `-f` the expression is elsewhere, and the first operand is a file.
  if (operands.some(({ shape }) => /^(-[a-zA-Z]*[ef]|--(reg|exp|f[ir]|so|$))/.test(shape))) return args;
  const first = args.find(({ shape }) => !isFlag(shape));
  return args.filter((word) => word !== first || !isKnown(word.shape));
}
