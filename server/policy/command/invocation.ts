import { ANY, baseName, type Command, construct, isKnown, type LineNotes, programOf, type Word } from './command.js';
import { checkLimit, type Spend, spendOn } from './limits.js';
import { destinations, mergePlaces } from './paths.js';
import { concat } from './posix-words.js';
import { type Inner, movesAway, unwrap } from './unwrap.js';
import { readWindows } from './windows.js';

/** The reading of one command line, as far as it has come. */
export interface Reading {
  commands: Command[];
  /** The directories that the shell may be in by now. */
  places: readonly string[];
  /** The directories that `popd` may return to. */
  pushed: readonly string[];
  /** The shape of `~`. */
  home: string;
  line: LineNotes;
  spend: Spend;
  readScript(script: string, scope: Scope, repeats?: boolean): void;
}

/** What a command takes from the commands around it. */
export interface Scope {
  wrapper?: Command['wrapper'];
  /** How many wrappers are around it. */
  depth: number;
  /** The here-document or here-string that is all of its standard input. */
  stdin?: Word;
}

export function record(reading: Reading, command: Command): void {
  spendOn(reading.spend, command);
  reading.commands.push(command);
}

/** Records a program's invocation, and then everything that it runs in turn. */
export function invoke(reading: Reading, given: Command, scope: Scope): void {
  checkLimit('levels of wrappers', scope.depth);
  const [program, ...args] = given.words;
  const opaque = program !== undefined && (program.splits || !isKnown(baseName(program.shape)));
  const inners = unwrap(given.words);
  const wrapped = new Set(inners.flatMap(wordsOf));
  const operands = args.filter((word) => !wrapped.has(word));
  const command = { ...given, operands, opaque, plain: given.plain && !opaque, wrapper: scope.wrapper };
  record(reading, command);

  const name = programOf(command);
  if (name === 'cd' || name === 'pushd') reading.places = mergePlaces(reading.places, destinations(given.places, args));
  if (name === 'popd') reading.places = mergePlaces(reading.places, reading.pushed);
  if (name === 'pushd') reading.pushed = mergePlaces(given.places, reading.pushed);

  const before = reading.places;
  const moves = movesAway(given.words);
  const from = moves ? mergePlaces(command.places, [ANY]) : command.places;
  for (const inner of inners) runInner(reading, command, from, inner, { ...scope, depth: scope.depth + 1 });
  if (moves) reading.places = before;
}

function wordsOf(inner: Inner): Word[] {
  if (inner.kind === 'command') return inner.words.filter((word) => word !== inner.file);
  return 'parts' in inner ? inner.parts : [];
}

function runInner(
  reading: Reading,
  command: Command,
  from: readonly string[],
  inner: Inner,
  { depth, stdin }: Scope,
): void {
  const doubt = (): void => record(reading, construct(command.text, from, { opaque: true, wrapper: { command } }));
  const runScript = (script: Word, holder: Word | undefined, repeats?: boolean): void => {
    // What an expansion puts into a script is read as code.
    if (!isKnown(script.shape)) doubt();
    reading.places = mergePlaces(reading.places, from);
    reading.readScript(script.text, { depth, wrapper: { command, script: holder ?? script } }, repeats);
  };
  switch (inner.kind) {
    case 'command': {
      const assignment = programOf(command) === 'env' ? /=/ : /^[^=/]+=/;
      const firstWord = inner.words.findIndex(({ shape }) => !assignment.test(shape));
      const assignments = inner.words.slice(0, firstWord < 0 ? undefined : firstWord);
      const words = inner.words.slice(assignments.length);
      const places = inner.chdir ? destinations(from, [inner.chdir]) : from;
      if (assignments.some(({ splits }) => splits)) doubt();
      const text = concat(inner.words, ' ').text;
      const wrapped = construct(text, places, { assignments, words, plain: true });
      invoke(reading, wrapped, { depth, stdin, wrapper: { command } });
      break;
    }
    case 'script':
      runScript(inner.script, inner.parts.at(-1), inner.repeats);
      break;
    case 'powershell': {
      const line = concat(inner.parts, ' ');
      if (line.shape.includes(ANY)) doubt();
      const wrapper = { command, script: inner.parts.at(-1) };
      for (const each of readWindows(line.text, 'powershell', from, false, reading.spend)) {
        reading.commands.push({ ...each, wrapper });
      }
      break;
    }
    case 'stdin':
      if (stdin) runScript(stdin, undefined);
      else doubt();
      break;
    case 'opaque':
      doubt();
  }
}
