import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import type { Values } from './sent.js';

/** One thing to put right. Without a field it is about the whole form. */
export interface Mistake {
  field?: string;
  text: string;
}

/** An error that is shown beside each field that it names. */
export function mistakesAt(texts: Record<string, string>, code: 'invalid_input' | 'conflict'): ReacherError {
  const issues = Object.entries(texts).map(([field, message]) => ({ code: 'custom' as const, path: [field], message }));
  return new ReacherError(code, Object.values(texts).join(' '), { cause: new z.ZodError(issues) });
}

/** The operations word their hints for the CLI. Each pattern finds one that the console has its own way for. */
const CONSOLE_HINTS: [RegExp, string][] = [
  [/See what there is with: reacher .*/, ''],
  [/with: reacher host edit .*/, 'on its own page.'],
  [/with: reacher credential set .*--shared/, "on the connection's page under Credentials."],
  [/can run: reacher connection edit \S+ --private/, 'can let it reach private addresses, under Connections.'],
  [/can run: reacher connection edit .*/, 'can change that under Connections.'],
  [/with: reacher connection edit .*/, 'under Connections.'],
  [/with `reacher host add` and a rule/, 'under Hosts, with a rule'],
  [/register it: reacher host add .*--os windows/, 'add it under Hosts, with Windows as its system.'],
  [/ One apply with --prune does .*/, ''],
];

const sentence = (text: string): string => text.trim().replace(/(?<![.?!])$/, '.');
const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** A failure as a page says it. */
export function plainly(message: string, hint = ''): string {
  const next = CONSOLE_HINTS.reduce((text, [command, words]) => text.replace(command, words), hint);
  return `${sentence(message)} ${next}`.trim();
}

const UNITS: Record<string, string> = { string: ' characters', array: ' items' };

/** Our schemas' own messages are kept, and zod's are said again for someone who sees a form. */
function wordsOf(issue: z.core.$ZodIssue): string {
  const { message } = issue;
  if (message === 'required' || message === 'must not be empty') return 'fill this in';
  if (!/^(Invalid|Too (big|small))\b/.test(message)) return message;
  if (issue.code === 'too_big') return `the most is ${issue.maximum.toLocaleString('en')}${UNITS[issue.origin] ?? ''}`;
  if (issue.code === 'too_small') return `the least is ${issue.minimum}${UNITS[issue.origin] ?? ''}`;
  if (issue.code === 'invalid_value') return `choose one of ${issue.values.join(', ')}`;
  if (issue.code === 'invalid_key' && issue.issues[0]) return wordsOf(issue.issues[0]);
  if (issue.code === 'invalid_type' && /^(number|int)$/.test(issue.expected)) return 'enter a whole number';
  return 'this is not a value that fits here';
}

function mistakeAt(path: PropertyKey[], words: string, sent: Values): Mistake {
  const at = path.findLastIndex((key) => typeof key === 'string' && Object.hasOwn(sent, key));
  const within = path[at + 1];
  if (at < 0) {
    const name = path.findLast((key) => typeof key === 'string')?.replace(/[A-Z]/g, (it) => ` ${it.toLowerCase()}`);
    return { text: capital(sentence(name ? `${name}: ${words}` : words)) };
  }
  const item = typeof within === 'number' ? `Item ${within + 1}` : within?.toString();
  return { field: String(path[at]), text: sentence(item ? `${item}: ${words}` : capital(words)) };
}

/** Finds the field of `sent` that each part of an error is about. */
export function mistakesIn(error: ReacherError, sent: Values): Mistake[] {
  if (!(error.cause instanceof z.ZodError)) {
    const [, field = '', words = ''] = /^(\w+): (.*)/s.exec(error.message) ?? [];
    return Object.hasOwn(sent, field)
      ? [{ field, text: plainly(capital(words), error.hint) }]
      : [{ text: plainly(error.message, error.hint) }];
  }
  return error.cause.issues
    .slice(0, 10)
    .flatMap((issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => mistakeAt([key], 'this does not go with the rest, so leave it empty', sent))
        : [mistakeAt(issue.path, wordsOf(issue), sent)],
    );
}
