import { ANY, isKnown, WILD, type Word } from '../command/command.js';
import { isFlag } from '../command/flags.js';
import { quoted } from '../command/quoted.js';
import { type Entry, firstObjection, type Given, notKnown, notSpelledOut, type Objection } from './entry.js';
import { marksOf, takeOptions } from './options.js';
import { actsWhenOpened, opensSecret } from './secrets.js';

/** Why these arguments do not make a read of the program that `entry` describes. */
export function objectToArguments(
  name: string,
  entry: Entry,
  args: readonly Word[],
  places: Given['places'],
): Objection {
  if (entry.grammar) return entry.grammar(args, name);
  const rest = (entry.respell?.(args) ?? args).values();
  return readOn(name, entry, '', rest, { options: [], operands: [], places });
}

/** Reads the arguments of a program or subcommand, and goes on into the next subcommand if there is one. */
function readOn(name: string, entry: Entry, inherited: string, rest: IterableIterator<Word>, given: Given): Objection {
  const { words = false, commands } = entry;
  const options = `${inherited} ${entry.options ?? ''}`;
  const marks = marksOf(`${options} ${entry.before ?? ''}`, words);
  let ended = false;
  for (const word of rest) {
    if (!ended && word.shape === '--' && !commands) ended = true;
    else if (!ended && isFlag(word.shape)) {
      const objection = takeOptions(word, rest, marks, words, given);
      if (objection) return objection;
    } else if (commands) {
      // A wildcard in an option's value may put another word in the subcommand's place.
      if (given.operands[0]) return notSpelledOut(given.operands[0]);
      const subcommand = Object.entries(commands).find(([key]) => key.split(' ').includes(word.shape))?.[1];
      const fullName = `${name} ${word.text}`;
      return subcommand ? readOn(fullName, subcommand, options, rest, given) : notKnown(fullName);
    } else {
      given.operands.push(word);
      ended ||= Boolean(entry.stops) || entry.operands === 'command';
    }
  }
  if (commands && !entry.alone) return notKnown(name);
  return (
    lacksOption(name, entry, given) ??
    objectToOperands(name, entry, given) ??
    entry.check?.(given) ??
    objectToOpening(entry, given)
  );
}

/** The tame programs and the wrappers open nothing but what has been judged by now. */
function objectToOpening({ tame, operands: kind }: Entry, { options, operands, places }: Given): Objection {
  if (tame || kind === 'command' || kind === 'files') return undefined;
  const words = [...options.flatMap(({ value }) => value ?? []), ...operands];
  return firstObjection(words, (word) => actsWhenOpened(word, places));
}

function lacksOption(name: string, { needs }: Entry, { options }: Given): Objection {
  if (!needs) return undefined;
  const needed = needs.split(' ');
  const found = options.filter((option) => needed.includes(option.name));
  // `--quiet=false` takes `--quiet` back.
  if (found.some(({ late }) => !late) && found.every(({ value }) => !/^(0|f|false)$/i.test(value?.shape ?? '')))
    return undefined;
  return `${quoted(name)} is a read only with ${needed.slice(0, 3).map(quoted).join(' or ')}`;
}

function objectToOperands(name: string, { operands: kind, tame }: Entry, { operands, places }: Given): Objection {
  // The first operand tells where the command starts.
  if (kind === 'command') return operands[0] && !isKnown(operands[0].shape) ? notSpelledOut(operands[0]) : undefined;
  const listed = kind === 'names' || kind === 'files';
  // A leading wildcard may match a file that is named like an option.
  const unsure = operands.find(({ shape }) =>
    listed ? shape.includes(ANY) || (!tame && shape.startsWith(WILD)) : !isKnown(shape),
  );
  if (unsure) return notSpelledOut(unsure);
  if (kind === 'files') return firstObjection(operands, (file) => opensSecret(file, places));
  const text = operands.map(({ shape }) => shape).join(' ');
  if (listed || (kind ? kind.test(text) : operands.length === 0)) return undefined;
  return text ? `${quoted(name)} is not known to only read with ${quoted(text)}` : notKnown(name);
}
