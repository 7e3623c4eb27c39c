/** In a shape: text that only running the line would tell. It may hold slashes. */
export const ANY = '\0';
/** In a shape: a wildcard of the shell, which stays within one file name. */
export const WILD = '\x01';

export interface Word {
  /** Without its quotes, and with expansions as typed. */
  text: string;
  /** The text, with ANY or WILD for each part that is not known. */
  shape: string;
  /** Whether it may become several words of any shape, as an unquoted `$x` does. */
  splits: boolean;
}

export interface LineNotes {
  /** The names of the variables that it expands. */
  variables: Set<string>;
  /** A string in it of which csh would read a part as code. */
  misquoted?: string;
  /** The script that csh was last found to refuse, so that a script with many strings is read once. */
  refusedByCsh?: string;
}

/** One thing that a command line does, which the rules judge by itself. */
export interface Command {
  /** How a refusal names it. */
  text: string;
  /** The environment prefix. */
  assignments: Word[];
  /** The program and its arguments; none for syntax that acts by itself, such as `(( x = 1 ))`. */
  words: Word[];
  /** The arguments that are not a wrapped command. */
  operands: Word[];
  /** The targets of its redirections. */
  files: Word[];
  /** The shapes of the directories that it may run in. */
  places: readonly string[];
  /** False when no narrow allow may cover it. */
  plain: boolean;
  /** Whether it may run anything at all. */
  opaque: boolean;
  /** The command that runs this one, with the word that holds this one if it is part of a script. */
  wrapper?: { command: Command; script?: Word };
  /** For cmd and PowerShell: the words that denies and asks search, any of which may be a program. */
  mentions?: Word[];
  /** For cmd and PowerShell: whether a pipe leads into it. */
  piped?: boolean;
  /** For a POSIX shell: what was seen anywhere in its line. */
  line?: LineNotes;
  /** The variable of the `for` loop around it, with each value that it takes. */
  loop?: { name: string; values: Word[] };
  /** Whether its paths and names are those of Windows. */
  windows?: boolean;
}

export function literal(text: string): Word {
  return { text, shape: text, splits: false };
}

export function unknown(text: string, splits: boolean): Word {
  return { text, shape: ANY, splits };
}

export function isKnown(shape: string): boolean {
  return !shape.includes(ANY) && !shape.includes(WILD);
}

export function substitute(word: Word, marker: string, shape: string): Word {
  return word.shape.includes(marker) ? { ...word, shape: word.shape.split(marker).join(shape) } : word;
}

export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1).toLowerCase();
}

/** The program's name, or '' where there is none. */
export function programOf({ words }: Pick<Command, 'words'>): string {
  return baseName(words[0]?.shape ?? '').replace(/\.exe$/, '');
}

/** Syntax that is no program's invocation, and so matches no narrow allow. */
export function construct(text: string, places: readonly string[], fields: Partial<Command> = {}): Command {
  return { text, assignments: [], words: [], operands: [], files: [], places, plain: false, opaque: false, ...fields };
}

/** A set of names, written as one string. */
export function names(list: string): ReadonlySet<string> {
  return new Set(list.trim().split(/\s+/));
}
