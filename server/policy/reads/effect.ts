import { ReacherError } from '../../core/errors.js';
import { ANY, type Command, isKnown, programOf, type Word } from '../command/command.js';
import { HOME } from '../command/paths.js';
import { quoted } from '../command/quoted.js';
import { type Line, readCommands } from '../command/read.js';
import { objectToArguments } from './arguments.js';
import { PROGRAMS } from './catalogue/index.js';
import { firstObjection, notKnown, notSpelledOut, type Objection } from './entry.js';
import { isPlainSetting, isPlainVariable, roundsOf, withKnownOutput } from './expansions.js';
import { objectToCmdlet, objectToPipeline } from './powershell.js';
import { opensSecret } from './secrets.js';

const SYSTEM_DIRECTORY = /^(\/usr(\/local)?)?\/s?bin\//;
/** The most work that is spent on one line, in the units of `workOn`. It is about 2,000 short paths. */
const MAX_WORK = 100_000;
const TOO_LARGE = 'the line has too many words to tell whether it only reads';

/** What a command or a line does. What is not known to be a read is a write. */
export interface Effect {
  /** Why it is a write; undefined for a read. */
  write: Objection;
  /** Whether `sudo` is part of it. */
  sudo: boolean;
}

/** The effect of a whole command line. */
export function effectOfLine(line: Line): Effect {
  try {
    const effects = [...effectsOf(readCommands(line)).values()];
    return { write: firstObjection(effects, ({ write }) => write), sudo: effects.some(({ sudo }) => sudo) };
  } catch (error) {
    if (!(error instanceof ReacherError)) throw error;
    return { write: error.message, sudo: false };
  }
}

/** A call asks about the same commands when it is planned, judged and permitted. */
const judged = new WeakMap<readonly Command[], ReadonlyMap<Command, Effect>>();

/** The effect of each command of a line. A wrapper does whatever the commands in it do. */
export function effectsOf(commands: readonly Command[]): ReadonlyMap<Command, Effect> {
  const effects = judged.get(commands) ?? judge(commands);
  judged.set(commands, effects);
  return effects;
}

function judge(commands: readonly Command[]): ReadonlyMap<Command, Effect> {
  const effects = new Map<Command, Effect>();
  const tooLarge = commands.reduce((sum, command) => sum + workOn(command), 0) > MAX_WORK;
  const ofLine = objectToLine(commands[0]?.line) ?? objectToPipeline(commands);
  for (const command of commands) {
    const write = tooLarge ? TOO_LARGE : (objectToCommand(command) ?? ofLine);
    const wrappers = wrappersOf(command);
    effects.set(command, { write, sudo: [command, ...wrappers].some((it) => programOf(it) === 'sudo') });
    for (const wrapper of wrappers) {
      const effect = effects.get(wrapper);
      if (effect) effect.write ??= write;
    }
  }
  return effects;
}

/** Each word may be read as a path from each directory, in each round of a loop. */
function workOn({ words, files, places, loop, mentions }: Command): number {
  const all = [...words, ...files];
  const values = loop?.values ?? [];
  const longest =
    Math.max(0, ...places.map(({ length }) => length)) + Math.max(0, ...values.map(({ shape }) => shape.length));
  // A loop's value may stand several times in a word, and to PowerShell a word with commas is a list.
  const partsOf = (shape: string): number => shape.split(mentions ? ',' : ANY).length;
  const once = all.reduce((sum, { shape }) => sum + shape.length + (longest + 32) * partsOf(shape), 0);
  return once * places.length * Math.max(1, values.length);
}

function wrappersOf({ wrapper }: Command): Command[] {
  return wrapper ? [wrapper.command, ...wrappersOf(wrapper.command)] : [];
}

function objectToLine(line: Command['line']): Objection {
  const variable = [...(line?.variables ?? [])].find((name) => !isPlainVariable(name));
  return objectToQuoting(line) ?? (variable && `${quoted(`$${variable}`)} may hold a secret`);
}

/** Why no narrow allow covers any command of a line: under csh, the line would have other commands. */
export function objectToQuoting(line: Command['line']): Objection {
  return line?.misquoted && `shells disagree on where ${quoted(line.misquoted)} ends: use single quotes`;
}

function objectToCommand(command: Command): Objection {
  const { text, words, assignments, files, opaque, plain } = command;
  if (opaque) return `only running would tell what ${quoted(text)} does`;
  const objection = objectToWords(command, words);
  if (objection) return objection;
  if (!plain && files.length > 0) return `it redirects to ${files.map((file) => quoted(file.text)).join(' and ')}`;
  if (!plain || words.length === 0) return notKnown(text);
  const setting = assignments.find((it) => !isPlainSetting(it));
  if (setting) return `setting ${quoted(setting.text.replace(/=.*/s, ''))} may change what it does`;
  return objectToInputs(command);
}

/** Why a command is not a read although its leading words, which a narrow allow spells out, are one. */
export function writeBeyond(leading: readonly Word[], command: Command, { write }: Effect): Objection {
  if (write === TOO_LARGE) return objectToWords({ ...command, places: [HOME] }, leading) ? undefined : write;
  if (!write || objectToWords(command, leading)) return undefined;
  return objectToWords(command, command.words) ?? objectToInputs(command);
}

function objectToInputs({ files, places }: Command): Objection {
  return firstObjection(files, (file) => opensSecret(file, places));
}

/** Why a program with these arguments is not a read, whatever the shell does around it. */
function objectToWords(command: Command, [program, ...args]: readonly Word[]): Objection {
  if (!program) return undefined;
  if (command.mentions) return objectToCmdlet(command, program, args);
  if (!isKnown(program.shape)) return notSpelledOut(program);
  const name = program.shape.replace(SYSTEM_DIRECTORY, '');
  const entry = PROGRAMS.get(name);
  if (!entry) return notKnown(program.text);
  if (args.length === 1 && /^--(help|version)$/.test(args[0]?.shape ?? '')) return undefined;
  // A wrapper's words stay as they were when the command in them was found.
  if (entry.operands === 'command') return objectToArguments(name, entry, args, command.places);
  const known = args.map((word) => withKnownOutput(word, entry.pids === true));
  const rounds = roundsOf(known, command.loop, entry.tame === true);
  return firstObjection(rounds, (round) => objectToArguments(name, entry, round, command.places));
}
