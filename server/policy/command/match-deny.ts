import { ANY, baseName, type Command, isKnown, names, WILD, type Word } from './command.js';
import { flagsWanted, givesFlag, givesSwitch, isFlag } from './flags.js';
import { foldWindowsPath, HOME, isRooted, mayBe, resolvePath } from './paths.js';
import { WRAPPERS } from './wrappers.js';

export type Match = 'yes' | 'maybe' | 'no';

/** PowerShell's built-in names for one command. */
const ALIASES = [
  'remove-item rm ri del erase rd rmdir',
  'stop-process kill spps',
  'stop-service spsv',
  'start-service sasv',
  'start-process start saps',
  'move-item mv mi move',
  'copy-item cp cpi copy',
  'rename-item ren rni',
  'new-item ni',
  'clear-content clc',
  'get-content cat gc type',
  'invoke-webrequest iwr',
  'invoke-restmethod irm',
].map(names);

/** Whether a command is what a deny or an ask names: `maybe` where only running it would tell. */
export function resembles([first = '', ...expected]: readonly string[], command: Command): Match {
  const program = baseName(first).replace(/\.exe$/, '');
  const { mentions, words } = command;
  const spellings = [...((mentions && ALIASES.find((group) => group.has(program))) ?? [program])];
  const at = (mentions ?? words.slice(0, 1)).findIndex(({ shape }) => spellings.some((name) => isProgram(name, shape)));
  const match = at < 0 ? 'no' : hasArguments(program, expected, (mentions ?? words).slice(at + 1), command);
  return match === 'no' && command.opaque ? 'maybe' : match;
}

/** `mkfs` is also `/sbin/mkfs.ext4`. Letter case counts for nothing on macOS and Windows. */
function isProgram(name: string, shape: string): boolean {
  const base = baseName(shape);
  return base === name || base.startsWith(`${name}.`);
}

function hasArguments(program: string, expected: string[], args: Word[], command: Command): Match {
  const isSwitch = (text: string): boolean => isFlag(text) || (command.windows === true && /^\/\w+$/.test(text));
  const known = args.filter(({ shape }) => isSwitch(shape.replace(/:.*/s, '')));
  const flagsMissing = expected.filter(isSwitch).some((text) => {
    if (command.mentions && known.some(({ shape }) => givesSwitch(shape, text))) return false;
    return !flagsWanted(program, text).every((flag) =>
      known.some(({ shape }) => givesFlag(program, shape, flag) || (command.mentions && givesSwitch(shape, flag))),
    );
  });
  const operands = expected.flatMap((text) => (isSwitch(text) ? (/=(.+)/.exec(text)?.slice(1) ?? []) : [text]));

  // For each thing that is missing, the words that may yet turn out to be it.
  const candidates = flagsMissing
    ? [args.filter(({ shape }) => shape.startsWith(ANY) || (isFlag(shape) && !isKnown(shape)))]
    : [];
  for (const operand of operands.filter((text) => text !== '--')) {
    const matches = args.map((word) => matchOperand(program, operand, word, command));
    if (!matches.includes('yes')) candidates.push(args.filter((_, index) => matches[index] === 'maybe'));
  }
  if (candidates.length === 0) return 'yes';
  if (args.some(({ splits }) => splits)) return 'maybe';
  const enough = candidates.every((words) => words.length > 0) && new Set(candidates.flat()).size >= candidates.length;
  return enough ? 'maybe' : 'no';
}

function matchOperand(program: string, operand: string, word: Word, command: Command): Match {
  const { windows, mentions } = command;
  const fold = (text: string): string => (mentions ? foldWindowsPath(text) : text);
  const [expected, shape] = [fold(operand).replaceAll('*', WILD), fold(word.shape)];
  // The value in `--name=value`, `-Name:value` or `-nvalue` is an operand as well.
  const values = isFlag(shape) ? [shape.replace(/^[^=:]*[=:]/, ''), shape.slice(2)] : [shape];
  const [, key = '', target = expected] = /^(\w+=)(.*)$/.exec(expected) ?? [];
  const matches = values.map((value): Match => {
    if (value === expected || value.replace(/\.service$/, '') === expected.replace(/\.service$/, '')) return 'yes';
    if (WRAPPERS.has(program) && isProgram(expected, value)) return 'yes';
    if (value.startsWith(key) && key && !target) return 'yes';
    if (value.startsWith(key) && isRooted(target, windows)) return matchPath(target, value.slice(key.length), command);
    return !isKnown(value) && mayBe(value, target ? expected : `${key}x`) ? 'maybe' : 'no';
  });
  return matches.includes('yes') ? 'yes' : matches.includes('maybe') ? 'maybe' : 'no';
}

function matchPath(target: string, shape: string, { places, windows, mentions }: Command): Match {
  if (shape === '') return 'no';
  // Everything in a directory is as good as the directory.
  const whole = (path: string): string => (path.endsWith(`/${WILD}`) ? path.slice(0, -2) || '/' : path);
  const expected = whole(resolvePath(HOME, target, windows));
  const paths = places.map((place) => whole(resolvePath(mentions ? place.toLowerCase() : place, shape, windows)));
  if (paths.includes(expected)) return 'yes';
  return paths.some((path) => !isKnown(path) && (mayBe(path, expected) || mayBe(path, `${expected}/`)))
    ? 'maybe'
    : 'no';
}
