import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import type { Lens } from '../../core/payload.js';
import type { Arguments, Tool } from '../../core/tool.js';
import { alternativesOf } from './find/needle.js';

export const DEFAULT_CHARS = 24_000;
const MAX_ALTERNATIVES = 20;

/** The parameters that the pipeline adds to every tool. */
const pagingSchema = z.object({
  max_chars: z.int().min(500).max(120_000).default(DEFAULT_CHARS),
  cursor: z.string().trim().max(2_000).optional().describe('From a truncated result'),
});

const findSchema = z
  .string()
  .max(200)
  .overwrite((text) => text.replace(/^[\r\n]+|[\r\n]+$/g, ''))
  .refine((text) => !text.includes('\n'), 'looks within one line; put | between alternatives')
  .refine((text) => text === '' || alternativesOf(text).length > 0, 'needs some text beside the |')
  .refine((text) => alternativesOf(text).length <= MAX_ALTERNATIVES, `takes up to ${MAX_ALTERNATIVES} alternatives`);

/** And those that it adds to a tool whose results can be searched. */
const searchingSchema = pagingSchema.extend({
  cursor: pagingSchema.shape.cursor.describe('From a result, or a file id'),
  find: findSchema.optional().describe('Only lines or items with this text; a|b'),
  context: z.int().min(0).max(100).optional(),
  tail: z.int().min(0).max(5_000).optional().describe('Last lines'),
});

export type ViewArguments = z.infer<typeof searchingSchema>;

export function viewSchemaOf({ searched }: Tool): typeof pagingSchema {
  return searched ? searchingSchema : pagingSchema;
}

/** Models fill in an empty text or a zero for "none". */
export function lensOf(tool: Tool, args: Arguments, { find, context, tail }: ViewArguments): Lens {
  if (context && !find)
    throw new ReacherError('invalid_input', 'context goes with find: it is the lines round each match');
  return { ...tool.lens?.(args), find: find || undefined, context: context || undefined, tail: tail || undefined };
}
