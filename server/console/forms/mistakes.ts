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

/** The operations word their hints for the CLI. These replacements, in their order, point to a page instead. */
const CONSOLE_HINTS: [RegExp, string][] = [
  [/See what there is with: reacher .*| One apply with --prune does .*/, ''],
  [/, or with: reacher .*/, '.'],
  [/can run: reacher connection edit \S+ --private/, 'can let it reach private addresses, under Connections.'],
  [/can run: reacher host .*--legacy-algorithms/, 'can allow weak algorithms, under Hosts.'],
  [/: reacher host add .*--os windows/, ' under Hosts, with Windows as its system.'],
  [/with `reacher host add` and a rule/, 'under Hosts, with a rule'],
  [/see reacher ssh-ca/, "see the host's page"],
  [/run: reacher ssh-ca --retire/, 'retire the earlier one.'],
  [/A rotation begins with: reacher .*/, 'Rotate the key first.'],
  [/can run: (?=reacher )/, 'can change that with: '],
  [/with: reacher host .*/, 'under Hosts.'],
  [/with: reacher connection .*/, 'under Connections.'],
  [/with: reacher credential .*/, 'under Credentials.'],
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

/** A message may name its field first: "via: there is no host x", or "the command pattern x has a quote". */
function mistakeIn(text: string, sent: Values): Mistake {
  const [, prefix, noun] = /^(?:(\w+): |the (\w+) )/.exec(text) ?? [];
  const field = [prefix, noun].find((name) => name && Object.hasOwn(sent, name));
  return field ? { field, text: capital(text.replace(/^\w+: /, '')) } : { text };
}

function mistakeAt(path: PropertyKey[], words: string, sent: Values): Mistake {
  const at = path.findLastIndex((key) => typeof key === 'string' && Object.hasOwn(sent, key));
  const within = path[at + 1];
  if (at < 0) {
    const name = path.findLast((key) => typeof key === 'string')?.replace(/[A-Z]/g, (it) => ` ${it.toLowerCase()}`);
    const { field, text } = mistakeIn(sentence(name ? `${name}: ${words}` : words), sent);
    return { field, text: capital(text) };
  }
  const item = typeof within === 'number' ? `Item ${within + 1}` : within?.toString();
  return { field: String(path[at]), text: sentence(item ? `${item}: ${words}` : capital(words)) };
}

/** Finds the field of `sent` that each part of an error is about. */
export function mistakesIn(error: ReacherError, sent: Values): Mistake[] {
  if (!(error.cause instanceof z.ZodError)) return [mistakeIn(plainly(error.message, error.hint), sent)];
  return error.cause.issues
    .slice(0, 10)
    .flatMap((issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => mistakeAt([key], 'this does not go with the rest, so leave it empty', sent))
        : [mistakeAt(issue.path, wordsOf(issue), sent)],
    );
}
