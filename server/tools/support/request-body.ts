import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { headerValueSchema } from '../../core/formats/headers.js';
import { isObject, type JsonObject, stringifyJson } from '../../core/formats/json.js';
import { mediaTypeOf } from '../../core/formats/media-type.js';
import { parseInput } from '../../core/input.js';
import type { HttpRequest } from '../../core/ports/http.js';

const FORM = 'application/x-www-form-urlencoded';
const MULTIPART = 'multipart/form-data';
/** Every field repeats the names above it, so a form can be far larger than the object that it came from. */
const MAX_NAME_CHARS = 500;
const MAX_FIELDS = 10_000;

const fileSchema = z.strictObject({
  filename: z.string(),
  content: z.string(),
  content_type: headerValueSchema.default('application/octet-stream'),
  encoding: z.literal('base64').optional(),
});

type Field = [name: string, value: unknown];
type Encoded = Pick<HttpRequest, 'headers' | 'body'>;

/** Encodes a body as the caller's Content-Type says, and as JSON without one. A string is never encoded again. */
export async function encodeBody(body: unknown, headers: HttpRequest['headers']): Promise<Encoded> {
  if (body === undefined) return { headers };
  const asJson = { 'content-type': 'application/json', ...headers };
  if (typeof body === 'string') return { headers: /^\s*[[{]/.test(body) ? asJson : headers, body };

  const type = mediaTypeOf(headers['content-type']);
  if (type !== FORM && type !== MULTIPART) return { headers: asJson, body: stringifyJson(body) };
  if (!isObject(body)) throw new ReacherError('invalid_input', `body: ${type} takes an object of fields, or a string`);
  if (type === FORM) {
    const pairs = fieldsOf(body, () => false).map(([name, value]): [string, string] => [name, String(value)]);
    return { headers, body: new URLSearchParams(pairs).toString() };
  }
  const form = new FormData();
  for (const [name, value] of fieldsOf(body, isFile))
    form.append(name, isObject(value) ? fileOf(name, value) : String(value));
  const encoded = new Response(form);
  return {
    headers: { ...headers, ...Object.fromEntries(encoded.headers) },
    body: Buffer.from(await encoded.arrayBuffer()),
  };
}

function isFile(value: unknown): boolean {
  return isObject(value) && 'filename' in value && 'content' in value;
}

/** Flattens to `a[b][0]`, as Stripe, Rails and PHP read it. A list of files, or one named `a[]`, repeats its name. */
function fieldsOf(body: JsonObject, isWhole: (value: unknown) => boolean): Field[] {
  const fields: Field[] = [];
  function add(name: string, value: unknown): void {
    if (name.length > MAX_NAME_CHARS || fields.length >= MAX_FIELDS) {
      const limits = `${MAX_FIELDS} fields, with names of up to ${MAX_NAME_CHARS} characters`;
      throw new ReacherError('invalid_input', `body: a form has at most ${limits}`);
    }
    if (Array.isArray(value)) {
      for (const [i, item] of value.entries()) add(name.endsWith('[]') || isWhole(item) ? name : `${name}[${i}]`, item);
    } else if (isObject(value) && !isWhole(value)) {
      for (const [key, item] of Object.entries(value)) add(`${name}[${key}]`, item);
    } else fields.push([name, value ?? '']);
  }
  for (const [name, value] of Object.entries(body)) add(name, value);
  return fields;
}

function fileOf(name: string, value: JsonObject): File {
  const { filename, content, content_type, encoding } = parseInput(fileSchema, value);
  if (encoding && !/^[\w+/\s-]*={0,2}$/.test(content.trimEnd())) {
    throw new ReacherError('invalid_input', `body: the content of "${name}" is not base64`);
  }
  return new File([Buffer.from(content, encoding)], filename, { type: content_type });
}
