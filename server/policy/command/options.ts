import type { Word } from './command.js';

/** How a program reads its options, as far as is needed to tell where they end. */
export interface OptionSyntax {
  /** The short options that take a value. */
  short?: string;
  /** The short options whose value is optional, and so always attached. */
  attached?: string;
  /** The short options whose value is the next word even in the middle of a group, as in a shell's `-oc errexit`. */
  detached?: string;
  /** The long options that take a value, separated by spaces. */
  long?: string;
  /** Long options without a value whose names begin one of `long`. */
  flags?: string;
  /** How many operands come before the command, such as the duration of `timeout`. */
  operands?: number;
}

export interface Option {
  /** A letter, or a long name with its dashes. */
  name: string;
  value?: Word;
}

/** Reads arguments as getopt_long does, up to the first word that is neither an option nor one of the operands. */
export function readOptions(args: readonly Word[], syntax: OptionSyntax): { options: Option[]; rest: Word[] } {
  const options: Option[] = [];
  let operands = syntax.operands ?? 0;
  let at = 0;
  for (let word = args[at]; word; word = args[at]) {
    if (!word.shape.startsWith('-') && operands-- <= 0) break;
    at++;
    if (word.shape === '--') return { options, rest: args.slice(at + Math.max(operands, 0)) };
    if (!word.shape.startsWith('-')) continue;
    const next = (): Word | undefined => args[at++];
    options.push(...(word.shape.startsWith('--') ? [longOption(word, syntax, next)] : cluster(word, syntax, next)));
  }
  return { options, rest: args.slice(at) };
}

function longOption(word: Word, { long = '', flags = '' }: OptionSyntax, next: () => Word | undefined): Option {
  const [typed = ''] = word.shape.slice(2).split('=', 1);
  const valued = flags.split(' ').includes(typed) ? undefined : long.split(' ').find((name) => name.startsWith(typed));
  const name = `--${valued ?? typed}`;
  if (word.shape.includes('=')) return { name, value: from(word, typed.length + 3) };
  return { name, value: valued ? next() : undefined };
}

function cluster(word: Word, syntax: OptionSyntax, next: () => Word | undefined): Option[] {
  const { short = '', attached = '', detached = '' } = syntax;
  const options: Option[] = [];
  for (let at = 1; at < word.shape.length; at++) {
    const name = word.shape.charAt(at);
    const tail = at + 1 < word.shape.length;
    if (tail && (short + attached).includes(name)) return [...options, { name, value: from(word, at + 1) }];
    options.push({ name, value: (short + detached).includes(name) ? next() : undefined });
  }
  return options;
}

function from({ text, shape, splits }: Word, start: number): Word {
  return { text: text.slice(start), shape: shape.slice(start), splits };
}
