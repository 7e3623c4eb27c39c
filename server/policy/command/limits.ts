import { ReacherError } from '../../core/errors.js';
import type { Command } from './command.js';

export const LIMITS = {
  characters: 65_536,
  /** A script inside `$(…)`, `sh -c` or `eval` is read once more for each level. */
  'characters of nested scripts': 262_144,
  /** A word is read as a path from each directory that its command may run in. */
  'characters of paths': 2_000_000,
  /** Counted before parsing, since the parser scans the rest of the line again for each that is not closed. */
  substitutions: 2_000,
  commands: 2_000,
  words: 20_000,
  'levels of wrappers': 16,
  'levels of syntax': 100,
} as const;
type Limit = keyof typeof LIMITS;

export function checkLimit(limit: Limit, amount: number): void {
  if (amount <= LIMITS[limit]) return;
  throw new ReacherError(
    'too_large',
    `The command line has more than ${LIMITS[limit].toLocaleString('en-US')} ${limit}, too many for the rules to judge. Split it up, or send a file's content as stdin`,
  );
}

export type Spend = (limit: Limit, amount: number) => void;

export function spendOn(spend: Spend, { assignments, words, files, mentions = [], places }: Command): void {
  const all = [...assignments, ...words, ...files, ...mentions];
  spend('commands', 1);
  spend('words', all.length);
  const length = all.reduce((sum, { shape }) => sum + shape.length, 0);
  for (const place of places) spend('characters of paths', length + all.length * place.length);
}

/** Counts the work done on one command line, and throws once a total is over its limit. */
export function createBudget(): Spend {
  const spent = new Map<Limit, number>();
  return (limit, amount) => {
    const total = (spent.get(limit) ?? 0) + amount;
    spent.set(limit, total);
    checkLimit(limit, total);
  };
}
