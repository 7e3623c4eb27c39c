import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { headerValueSchema } from '../../core/formats/headers.js';
import { isObject, type JsonObject } from '../../core/formats/json.js';
import { choice, parseInput } from '../../core/input.js';
import { fileIdSchema } from '../../core/ports/files.js';

const fileSchema = z.strictObject({
  filename: z.string().default('file'),
  content: z.string(),
  content_type: headerValueSchema.default('application/octet-stream'),
  encoding: choice(['base64', 'utf-8', 'utf8']).optional(),
});

export const keptFileSchema = z.strictObject({
  file: fileIdSchema,
  filename: z.string().optional(),
  content_type: headerValueSchema.optional(),
});

/** Other APIs' ids start with `file_` too, so only one of exactly our form counts. */
export function isKeptFile(value: unknown): value is JsonObject {
  return isObject(value) && fileIdSchema.safeParse(value.file).success;
}

/** A file whose content is written out in a call's arguments. */
export interface InlineFile {
  filename: string;
  type: string;
  bytes: Buffer;
}

export function isInlineFile(value: unknown): value is JsonObject {
  return isObject(value) && 'content' in value && ('filename' in value || 'encoding' in value);
}

export function readInlineFile(name: string, value: JsonObject): InlineFile {
  const { filename, content, content_type, encoding } = parseInput(fileSchema, value);
  if (encoding === 'base64' && !isBase64(content.replace(/\s+/g, ''))) {
    throw new ReacherError('invalid_input', `body: the content of "${name}" is not base64`);
  }
  return { filename, type: content_type, bytes: Buffer.from(content, encoding) };
}

/** Node's decoder skips what it cannot read, and a lone last character is no whole byte. */
function isBase64(text: string): boolean {
  const digits = text.replace(/={1,2}$/, '');
  return !/[^\w+/-]/.test(digits) && digits.length % 4 !== 1;
}
