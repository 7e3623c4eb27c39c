import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { line, omissible } from '../../core/input.js';
import { fileIdSchema } from '../../core/ports/files.js';
import type { FilePlan } from '../../core/ports/ssh.js';

const MAX_CHARS = 2_000_000;
const MAX_EDITS = 50;
const LAST_LINE = 999_999_999;
const RANGE = /^L?(\d{1,9})(?:\s*([-–:,]|\.\.)\s*L?(\d{1,9})?)?$/i;

const text = z
  .string()
  .max(MAX_CHARS)
  .refine((it) => it.isWellFormed(), 'holds half of a character');

/** The parameters of ssh_exec that read, write and move files. */
export const fileShape = {
  path: omissible(line(4_000).pipe(z.string())).describe(
    'Instead of command: read a file, or write it with content, edit or file',
  ),
  lines: omissible(line(30).pipe(z.string())).describe('10-40'),
  content: text.optional(),
  edit: z
    .array(z.strictObject({ old: text.min(1, 'must not be empty'), new: text }))
    .max(MAX_EDITS)
    .optional()
    // The strictest clients take no nested properties.
    .meta({ items: { type: 'object', additionalProperties: true } })
    .describe('[{old,new}]; each old must occur once'),
  revision: omissible(line(100).toLowerCase().pipe(z.string())),
  file: omissible(z.string().pipe(fileIdSchema).pipe(z.string())).describe('A file id; also as stdin'),
  save: z.boolean().optional().describe('Output as a file id'),
};
type FileArgs = z.infer<z.ZodObject<typeof fileShape>>;

/** Models fill in an empty list or text for "none". Only with nothing else to do does empty content empty a file. */
function given({ lines, content, edit, revision, file, save }: FileArgs): Omit<FileArgs, 'path'> {
  const edits = edit?.length ? edit : undefined;
  const isFiller = content === '' && Boolean(edits || file || lines || save);
  return { lines, content: isFiller ? undefined : content, edit: edits, revision, file, save: save || undefined };
}

export function filePlanOf(path: string, args: FileArgs): Omit<FilePlan, 'hostname'> {
  const { lines, content, edit, revision, file, save } = given(args);
  const [first, second] = namesOf({ content, edit, file, lines, save });
  if (second) throw invalid(`${first} and ${second} do not go together`);
  if (revision && (content ?? edit ?? file) === undefined) throw invalid('revision goes with content, edit or file');
  return { path, lines: lines ? rangeOf(lines) : undefined, content, edit, revision, file, save };
}

export function refuseWithoutPath(args: FileArgs): void {
  const { lines, content, edit, revision } = given(args);
  const [name] = namesOf({ lines, content: content || undefined, edit, revision });
  if (name) throw invalid(`${name} goes with path`);
}

export function namesOf(values: Record<string, unknown>): string[] {
  return Object.keys(values).filter((name) => values[name] !== undefined);
}

export function rangeOf(lines: string): { from: number; to: number } {
  const [, first, dash, last] = RANGE.exec(lines) ?? [];
  const [from, to] = [Number(first), Number(dash ? (last ?? LAST_LINE) : first)];
  if (from >= 1 && to >= from) return { from, to };
  throw invalid('lines: expected a range such as 10-40, 10- or 10, counted from 1. For the last lines, use tail');
}

function invalid(message: string): ReacherError {
  return new ReacherError('invalid_input', message);
}
