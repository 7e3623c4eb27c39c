import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { choice, omissible } from '../core/input.js';
import type { NoteName, NoteRequest } from '../core/ports/github.js';
import type { Plan, Ports } from '../core/ports/index.js';
import type { Annotations, Arguments, Result } from '../core/tool.js';
import { lineAs, parseGistId, parseTitle } from './support/github-input.js';
import { lengthsExcept } from './support/recorded.js';

export const name = 'gist_kb';

export const description =
  'Notes that last across conversations, kept as secret gists named cc--TITLE. Name one by id or title. ' +
  'update replaces the content (id with a new title renames); append adds lines; search ranks titles and contents. ' +
  "Anyone with a secret gist's URL can read it: never store secrets.";

export const schema = z.object({
  action: choice(['list', 'get', 'create', 'update', 'append', 'delete', 'search']),
  id: omissible(lineAs(parseGistId)),
  title: omissible(lineAs(parseTitle)),
  content: z.string().max(1_000_000).optional(),
  description: omissible(z.string().trim().max(256)),
  query: omissible(z.string().trim().max(256)),
  revision: omissible(z.string().trim().toLowerCase().max(64)).describe('From get: refuse the write if changed since'),
});
type Args = z.infer<typeof schema>;

export const annotations: Annotations = {
  title: 'Keep notes',
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: true,
};

export const needs = ['github'] as const;

export function plan(args: Args): Plan {
  return { github: { notes: requestOf(args) } };
}

const SHOWN = Object.keys(schema.omit({ content: true, description: true }).shape);

/** An invalid call is recorded before anything has looked for secrets in it. */
export function recorded(input: Arguments): Arguments {
  return lengthsExcept(SHOWN, input);
}

export async function handler(args: Args, { github }: Pick<Ports, 'github'>): Promise<Result> {
  return { success: true, ...(await github.notes(requestOf(args))) };
}

function requestOf({ action, id, title, content, description, query, revision }: Args): NoteRequest {
  function required(value: string | undefined, what: string): string {
    if (!value?.trim()) throw new ReacherError('invalid_input', `${action} needs ${what}`);
    return value;
  }
  const note = (): NoteName => (id ? { id, title } : { title: required(title, 'an id or a title') });
  const text = (): string => required(content, 'content that is not blank');

  switch (action) {
    case 'list':
      return { action };
    case 'search':
      return { action, query: required(query, 'a query') };
    case 'get':
      return { action, ...note() };
    case 'delete':
      return { action, ...note(), revision };
    case 'create':
      return { action, title: required(title, 'a title'), content: text(), description };
    case 'update':
    case 'append': {
      const keepsContent = action === 'update' && content === undefined && Boolean(description || (id && title));
      return { action, ...note(), content: keepsContent ? undefined : text(), description, revision };
    }
  }
}
