import { ANY, type Command, isKnown, WILD, type Word } from '../command/command.js';

const DATE =
  /\$\(date(?: -u)?(?: (?:-d |--date[= ])(?:\w+|'[\w -]+'|"[\w -]+"))? ['"]?\+['"]?(%[YymdFHMSTbs](?:%[YymdeFHMSTb]|[-_: ])*)['"]?\)/g;
const PIDS =
  /^(\/proc\/)?\$\((?:pidof|pgrep)(?: -[fnosx]+| -d ?,| -d ?',')* (?:\w[\w.:-]*|'\w[\w .:-]*'|"\w[\w .:-]*")(?: ?\| ?head -(?:n ?)?1)?\)(?=\/|$)/;

/** The word with a number in place of each substitution that can only print a date or process ids. */
export function withKnownOutput(word: Word, takesPids: boolean): Word {
  const { text, shape, splits } = word;
  // A `$` in the shape was quoted, so the text would not tell which substitutions are real.
  if (!shape.includes(ANY) || shape.includes('$')) return word;
  const rest = text
    .replace(DATE, (whole, format: string) => (splits && format.includes(' ') ? whole : ANY))
    .replace(PIDS, (whole, proc = '') => (proc || (takesPids && whole === text) ? proc + ANY : whole));
  if (rest.replaceAll('*', WILD) !== shape) return word;
  return { text, shape: shape.replaceAll(ANY, '1'), splits: false };
}

/** The arguments in each round of the loop around a command. */
export function roundsOf(args: readonly Word[], loop: Command['loop'], tame: boolean): (readonly Word[])[] {
  if (!loop || !args.some(({ shape }) => shape.includes(ANY))) return [args];
  return loop.values.map((value) => args.map((word) => withValue(word, loop.name, value, tame)));
}

function withValue(word: Word, name: string, value: Word, tame: boolean): Word {
  const variables = word.text.match(/\$(\w+|\{\w+\})|[$`]/g) ?? [];
  const onlyOurs = variables.every((it) => it === `$${name}` || it === `\${${name}}`);
  if (!onlyOurs || word.shape.includes('$') || variables.length !== word.shape.split(ANY).length - 1) return word;
  // Without quotes, the shell splits the value and expands its wildcards, and a file's name may hold a space.
  const stays = isKnown(value.shape) ? /^[\w./@:-]+$/.test(value.shape) : tame && /^[\w./*-]+$/.test(value.text);
  if (value.splits || (word.splits && !stays)) return word;
  return { text: word.text, shape: word.shape.split(ANY).join(value.shape), splits: false };
}

const PLAIN_VARIABLE =
  /^(HOME|PATH|PWD|OLDPWD|USER|LOGNAME|SHELL|HOSTNAME|LANG|LC_\w+|TZ|TERM|E?UID|PPID|[a-z]+|\W|\d)$/;

/** Whether a variable is one that holds no secret: the shell's own, or in lower case as a loop's is. */
export function isPlainVariable(name: string): boolean {
  return PLAIN_VARIABLE.test(name);
}

const PLAIN_SETTING =
  /^((LANG|LANGUAGE|LC_[A-Z]+|TERM|COLUMNS|LINES|NO_COLOR|SYSTEMD_COLORS)=[\w.@-]*|TZ=[\w+-]+(\/[\w+-]+)*|(GIT_|SYSTEMD_)?PAGER=(cat)?)$/;

/** Whether an environment prefix changes only how output looks. */
export function isPlainSetting({ shape }: Word): boolean {
  return PLAIN_SETTING.test(shape);
}
