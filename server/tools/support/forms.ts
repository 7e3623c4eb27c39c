import { randomUUID } from 'node:crypto';
import { ReacherError } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/formats/json.js';
import { parseInput } from '../../core/input.js';
import type { SentFile } from '../../core/ports/files.js';
import type { BodyPiece, HttpRequest } from '../../core/ports/http.js';
import { isInlineFile, isKeptFile, keptFileSchema, readInlineFile } from './inline-file.js';

/** Every field repeats the names above it, so a form can be far larger than the object that it came from. */
const MAX_NAME_CHARS = 500;
const MAX_FIELDS = 10_000;

type Field = [name: string, value: unknown];
type Form = Pick<HttpRequest, 'headers' | 'body' | 'pieces'> & { note?: string };

export function encodeForm(body: JsonObject, headers: Form['headers']): Form {
  const { fields, note } = fieldsOf(body, () => false);
  const pairs = fields.map(([name, value]): [string, string] => [name, String(value)]);
  return { headers, body: new URLSearchParams(pairs).toString(), note };
}

/** RFC 7578. FormData would rewrite the line ends of every field. */
export function encodeMultipart(body: JsonObject, headers: Form['headers']): Form {
  const { fields, note } = fieldsOf(body, (value) => isInlineFile(value) || isKeptFile(value));
  const boundary = randomUUID();
  const quoted = (text: string): string => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const texts = fields.flatMap(([name, value]): (string | BodyPiece)[] => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`;
    const fileHead = (filename: string, type: string): string =>
      `${head}; filename=${quoted(filename)}\r\nContent-Type: ${type}\r\n\r\n`;
    // As a field's whole value, an id stands for its file: `{file: ID}` is then the part named "file".
    const kept = isObject(value) ? value : { file: value };
    if (isKeptFile(kept)) {
      const { file, filename, content_type } = parseInput(keptFileSchema, kept);
      const headOf = (it: SentFile): string =>
        fileHead(filename || it.name, content_type ?? it.type ?? 'application/octet-stream');
      return [{ file, headOf }, '\r\n'];
    }
    if (!isObject(value)) return [`${head}\r\n\r\n${value}\r\n`];
    const { filename, type, bytes } = readInlineFile(name, value);
    return [fileHead(filename, type), bytes, '\r\n'];
  });
  const pieces = [...texts, `--${boundary}--\r\n`].map((it) => (typeof it === 'string' ? Buffer.from(it) : it));
  return {
    headers: { ...headers, 'content-type': `multipart/form-data; boundary=${boundary}` },
    ...(pieces.every((it) => it instanceof Uint8Array) ? { body: Buffer.concat(pieces) } : { pieces }),
    note,
  };
}

/** Flattens to `a[b][0]`, as Stripe, Rails and PHP read it. A list of files, or one named `a[]`, repeats its name. */
function fieldsOf(body: JsonObject, isWhole: (value: unknown) => boolean): { fields: Field[]; note?: string } {
  const fields: Field[] = [];
  let note: string | undefined;
  function add(name: string, value: unknown): void {
    if (name.length > MAX_NAME_CHARS || fields.length >= MAX_FIELDS) {
      const limits = `${MAX_FIELDS} fields, with names of up to ${MAX_NAME_CHARS} characters`;
      throw new ReacherError('invalid_input', `body: a form has at most ${limits}`);
    }
    if ((Array.isArray(value) || isObject(value)) && Object.keys(value).length === 0) {
      note ??= `"${name}" was not sent, since a form cannot hold an empty list or object. Most APIs clear one with "".`;
    } else if (Array.isArray(value)) {
      for (const [i, item] of value.entries()) add(name.endsWith('[]') || isWhole(item) ? name : `${name}[${i}]`, item);
    } else if (isObject(value) && !isWhole(value)) {
      for (const [key, item] of Object.entries(value)) add(`${name}[${key}]`, item);
    } else fields.push([name, value ?? '']);
  }
  for (const [name, value] of Object.entries(body)) add(name, value);
  return { fields, note };
}
