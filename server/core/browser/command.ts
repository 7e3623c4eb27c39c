import { ReacherError } from '../errors.js';
import { fileIdSchema } from '../ports/files.js';
import { excerpt, invalid, LOOKS_LIKE_FLAG, readArgument, readNumber } from './arguments.js';
import { type Scanner, scan } from './scanner.js';
import { ALIASES, usageOf, VERBS, type Verb } from './verbs.js';

const MAX_COMMAND_CHARS = 50_000;
const MAX_COMMANDS = 50;
const MAX_ARGUMENTS = 100;
const MAX_UPLOADS = 10;
const MAX_VIEWPORT = 4_000;
const SPELLS_NOTHING =
  /^(?:(?:Control|Shift|Alt|Meta)\+)*(?:Enter|Tab|Escape|Backspace|Delete|Home|End|(?:Arrow|Page)(?:Up|Down|Left|Right))$/;

export interface BrowserCommand {
  /** A key of VERBS. */
  verb: string;
  effect: Verb['effect'];
  args: string[];
  /** Each flag, followed by its value if it has one. */
  flags: string[];
  /** Where it navigates. */
  url?: string;
  /** Whether its last argument is typed into the page. */
  types: boolean;
  /** Whether it runs JavaScript that the caller wrote. */
  scripted: boolean;
  /** The site login that it types: its password, or its one-time code. */
  secret?: { name: string; part: 'secret' | 'totp' };
  /** The ids of the files that it gives the page. */
  files?: string[];
}

/** Parses every command before any runs, or throws `invalid_input`. */
export function parseCommands(text: string): BrowserCommand[] {
  if (text.length > MAX_COMMAND_CHARS) throw invalid(`The command is longer than ${MAX_COMMAND_CHARS} characters`);
  const scanner = scan(text.toWellFormed().replaceAll('\r\n', '\n'));
  const commands: BrowserCommand[] = [];
  while (scanner.nextCommand()) {
    if (commands.length === MAX_COMMANDS) throw invalid(`A call takes at most ${MAX_COMMANDS} commands`);
    if (commands.at(-1)?.verb === 'close') throw invalid('close must be the last command of a call');
    commands.push(readCommand(scanner));
  }
  if (commands.length === 0) throw invalid('The command is empty', 'Start with: open URL');
  if (commands.filter(({ verb }) => verb === 'screenshot').length > 1) throw invalid('A call takes one screenshot');
  return commands;
}

/** A command as the audit log may see it. Any field may be a password field, so nothing that is typed shows. */
export function describeCommand({ verb, args, flags, types, secret }: BrowserCommand): string {
  const shown = args.map((arg, index) => (types && !secret && index === args.length - 1 ? '[typed]' : arg));
  return [verb, ...shown, ...flags].join(' ');
}

function readCommand(scanner: Scanner): BrowserCommand {
  if (scanner.peek() === 'npx') scanner.word();
  if (scanner.peek() === 'agent-browser') scanner.word();
  const typed = scanner.word().toLowerCase();
  const first = ALIASES.get(typed) ?? typed;
  const hasSecond = VERBS.has(`${first} ${scanner.peek()?.toLowerCase()}`);
  const name = hasSecond ? `${first} ${scanner.word().toLowerCase()}` : first;
  const verb = VERBS.get(name);
  if (!verb) {
    const isFamily = [...VERBS.keys()].some((key) => key.startsWith(`${first} `));
    const asked = isFamily ? `${first} ${scanner.peek() ?? ''}`.trim() : first;
    throw invalid(`${excerpt(asked)} is not an allowed command`, `Allowed: ${[...VERBS.keys()].join(', ')}.`);
  }
  try {
    return checked(readArguments(scanner, name, verb));
  } catch (error) {
    if (!(error instanceof ReacherError)) throw error;
    throw invalid(`${name}: ${error.message}`, `Usage: ${usageOf(name, verb)}. Quote an argument that has spaces.`);
  }
}

function readArguments(scanner: Scanner, verb: string, spec: Verb): BrowserCommand {
  const { effect, needs = [], takes = [], flags = {} } = spec;
  const kinds = [...needs, ...takes];
  const command: BrowserCommand = { verb, effect, args: [], flags: [], types: false, scripted: false };
  for (let next = scanner.peek(); next !== undefined; next = scanner.peek()) {
    if (command.args.length + command.flags.length >= MAX_ARGUMENTS) throw invalid('Too many arguments');
    const kind = kinds[command.args.length] ?? (kinds.at(-1) === 'values' ? 'values' : undefined);
    const spelt = next.replace(/=$/, '');
    const flag = ALIASES.get(`${verb} ${spelt}`) ?? ALIASES.get(spelt) ?? spelt;
    const value = LOOKS_LIKE_FLAG.test(next) ? flags[flag] : undefined;
    if (value !== undefined) {
      scanner.word();
      if (value && scanner.peek() === undefined) throw invalid(`${flag} needs a value`);
      command.flags.push(flag, ...(value ? [readArgument(scanner, value)] : []));
    } else if (LOOKS_LIKE_FLAG.test(next) && kind !== 'text' && kind !== 'script') {
      throw invalid(`${excerpt(spelt)} is not an allowed flag`);
    } else if (kind === undefined) {
      throw invalid(`Did not expect ${excerpt(next)}`);
    } else {
      const arg = readArgument(scanner, kind);
      command.args.push(arg);
      if (kind === 'url') command.url = arg;
      command.types = kind === 'text' || (kind === 'key' && !SPELLS_NOTHING.test(arg));
    }
  }
  if (command.args.length < needs.length) throw invalid('An argument is missing');
  return command;
}

/** What the table cannot say. */
function checked(command: BrowserCommand): BrowserCommand {
  const { verb, args, flags, types } = command;
  const [first = '', last = ''] = [args[0], args.at(-1)];
  const isFill = verb === 'fill' || (verb.startsWith('find') && args[2] === 'fill');
  const [, part, name] =
    (isFill && /^\{\{\s*(secret|totp)\s*:\s*([\w.-]{1,63})\s*\}\}$/.exec(last.toLowerCase())) || [];
  if ([...(name ? args.slice(0, -1) : args), ...flags].some((arg) => /\{\{\s*(?:secret|totp)\s*:/i.test(arg))) {
    throw invalid('A secret or a code can only be the whole text of fill, as in: fill @e3 {{secret:NAME}}');
  }
  if (verb === 'upload') return { ...command, files: readFileIds(args.slice(1)) };
  if (verb.startsWith('find') && isFill !== types)
    throw invalid(isFill ? 'Say what to fill in' : 'Only fill takes a text');
  if (verb === 'screenshot' && /\.(?:png|jpe?g|webp)$/i.test(first)) {
    throw invalid('No file is written: leave out the path, and the picture comes back in the result');
  }
  if (verb === 'set viewport' && args.some((size) => Number(size) < 1 || Number(size) > MAX_VIEWPORT)) {
    throw invalid(`Each side is from 1 to ${MAX_VIEWPORT} pixels`);
  }
  if (verb === 'wait' && args.length + flags.length === 0) throw invalid('Say what to wait for');
  if (verb === 'tab' && VERBS.has(`tab ${first}`)) throw invalid(`Write it without quotes: tab ${first}`);
  if (verb === 'tab' && args.length === 0) return { ...command, verb: 'tab list' };
  if (verb === 'eval' || flags.includes('--fn')) return { ...command, effect: 'acts', scripted: true };
  if (verb === 'wait' && /^\d/.test(first)) return { ...command, args: [readNumber(first)] };
  const findAction = verb.startsWith('find') ? args[2] : undefined;
  if (findAction === 'text' || findAction === 'hover') return { ...command, effect: 'reads' };
  return name ? { ...command, secret: { name, part: part === 'totp' ? 'totp' : 'secret' } } : command;
}

function readFileIds(words: readonly string[]): string[] {
  if (words.length > MAX_UPLOADS) throw invalid(`It takes at most ${MAX_UPLOADS} files`);
  const ids = fileIdSchema.array().safeParse(words).data;
  if (!ids) throw invalid('A file is named by the id that a download or `save: true` gave, never by a path');
  return ids;
}
