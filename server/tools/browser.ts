import { z } from 'zod';
import { describeCommand, parseCommands } from '../core/browser/command.js';
import { nameSchema } from '../core/input.js';
import type { Plan, Ports } from '../core/ports/index.js';
import type { Annotations, Arguments, Result } from '../core/tool.js';

export const name = 'browser';

export const description =
  'Drive your own private browser in agent-browser syntax, one command a line: open URL, snapshot -i (gives @refs), ' +
  'click @e2, fill @e3 "text", select, press, scroll, wait, read (Markdown), get text, screenshot, tab, frame, ' +
  'dialog, console, eval, upload @e4 FILE_ID, close (forgets sign-ins). Downloads come as files. fill @e3 ' +
  '{{secret:NAME}} or {{totp:NAME}} types a stored password or code unseen, never in a session that uses eval.';

export const schema = z.object({
  command: z.string(),
  session: z
    .preprocess(
      (typed) => (typeof typed === 'string' ? typed.trim().replaceAll(' ', '-') || 'default' : typed),
      nameSchema,
    )
    .default('default')
    .describe('A name, to keep conversations apart'),
});
type Args = z.infer<typeof schema>;

export const annotations: Annotations = {
  title: 'Use a browser',
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: true,
};

export const needs = ['browser'] as const;

export const searched = ['stdout'];

export function plan({ command, session }: Args): Plan {
  return { browser: { command, session } };
}

export async function handler({ command, session }: Args, { browser }: Pick<Ports, 'browser'>): Promise<Result> {
  const { stdout, notes, url, refused, image, files, failure } = await browser.run({ command, session });
  return {
    success: !failure,
    ...(failure && { error: failure.message, code: failure.code, hint: failure.hint }),
    command,
    stdout,
    stderr: [...notes, ...(failure ? [failure.message] : [])].join('\n'),
    exitCode: failure ? 1 : 0,
    url,
    ...(refused.length > 0 && { refused_origins: refused }),
    files,
    image,
  };
}

/** Typed text may be a password, and so may anything that was not understood. */
export function recorded(input: Arguments): Arguments {
  return Object.fromEntries(
    Object.entries(input).map(([key, value]) => [
      key,
      ['session', 'max_chars', 'cursor', 'find', 'context', 'tail'].includes(key) ? value : untyped(value),
    ]),
  );
}

function untyped(value: unknown): string {
  try {
    return parseCommands(z.string().parse(value)).map(describeCommand).join('\n');
  } catch {
    return '[not understood]';
  }
}
