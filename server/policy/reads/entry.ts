import { isKnown, type Word } from '../command/command.js';
import { quoted } from '../command/quoted.js';

/** Why a command is not a read, as a clause that names the cause; undefined for a read. */
export type Objection = string | undefined;

/** What is known to only read in one program or subcommand. Whatever an entry leaves out is a write. */
export interface Entry {
  /**
   * Options, which its subcommands take too. `-abc` is three, and `-#` is any number. A mark at the end says what
   * follows each: `=` a value, `==` two, `~` any text at all, `?` a value only if attached, `<` a file that is opened,
   * `/` the directory to work in. A long option counts only in full, since a shortened one may be another's name.
   */
  options?: string;
  /** Options that it takes only before its subcommand. */
  before?: string;
  /** Options of which one must be given, as `-l` must for `crontab`. */
  needs?: string;
  /**
   * It takes no operands unless this says what they are: `names` of which no content is shown, `files` that are opened,
   * a `command` that is judged by itself, or what they must match when joined by spaces.
   */
  operands?: 'names' | 'files' | 'command' | RegExp;
  /** Subcommands. One must be given, unless `alone` is set. */
  commands?: Catalogue;
  alone?: true;
  /** Its options are whole words after one dash. */
  words?: true;
  /** Its options end at the first operand. */
  stops?: true;
  /** None of its options writes or runs, so a wildcard that matches a file named like one does no harm. */
  tame?: true;
  /** It takes process ids, which may come from `$(pidof x)`. */
  pids?: true;
  /** Puts an older spelling of its arguments into the usual one. */
  respell?(args: readonly Word[]): readonly Word[];
  /** What the fields above cannot say. */
  check?(given: Given): Objection;
  /** For a program whose arguments are not options and operands; it replaces all of the above. */
  grammar?(args: readonly Word[], name: string): Objection;
}

/** Each key is one name, or several that are separated by spaces. */
export type Catalogue = Readonly<Record<string, Entry>>;

/** The arguments of one command, sorted out. */
export interface Given {
  /** One that is `late` follows an operand, where the programs of BSD take it for another operand. */
  options: { name: string; value?: Word; late: boolean }[];
  operands: Word[];
  /** The shapes of the directories that it may work in. */
  places: readonly string[];
}

/** A program that no argument can make write, run anything or show a file's content. */
export const HARMLESS: Entry = { grammar: () => undefined };
export const NAMES: Entry = { operands: 'names' };

export function byName<T>(catalogue: Readonly<Record<string, T>>): ReadonlyMap<string, T> {
  return new Map(Object.entries(catalogue).flatMap(([key, entry]) => key.split(' ').map((name) => [name, entry])));
}

export function has({ options }: Given, list: string): boolean {
  return options.some(({ name }) => list.split(' ').includes(name));
}

export function valuesOf({ options }: Given, list: string): Word[] {
  return options.flatMap(({ name, value }) => (value && list.split(' ').includes(name) ? [value] : []));
}

export function valuesMatch(given: Given, list: string, pattern: RegExp): Objection {
  const stray = valuesOf(given, list).find(({ text, shape }) => !pattern.test(isKnown(shape) ? shape : text));
  return stray && notKnown(stray.text);
}

/** Looking a host up by its name sends that name to a name server. */
export function namesHost(words: readonly Word[]): Objection {
  const name = words.find(({ shape }) => !isKnown(shape) || /\.[\d-]*[^\d\s.:/)\]-]/.test(shape));
  return name && `${quoted(name.text)} may be a name to look up: give an address`;
}

export function firstObjection<T>(items: Iterable<T>, object: (item: T) => Objection): Objection {
  for (const item of items) {
    const objection = object(item);
    if (objection) return objection;
  }
  return undefined;
}

export const notKnown = (text: string): string => `${quoted(text)} is not known to only read`;
export const notSpelledOut = ({ text }: Word): string => `only running would tell what ${quoted(text)} stands for`;
