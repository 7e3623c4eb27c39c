import { ReacherError } from '../../core/errors.js';
import { isObject, stringifyJson } from '../../core/formats/json.js';
import { declaredCharset, isJsonType, mediaTypeOf } from '../../core/formats/media-type.js';
import type { HttpRequest } from '../../core/ports/http.js';
import { encodeForm, encodeMultipart } from './forms.js';
import { isInlineFile, isKeptFile, readInlineFile } from './inline-file.js';

const FORM = 'application/x-www-form-urlencoded';
const MULTIPART = 'multipart/form-data';
const JSON_LINES = /ndjson$|jsonl(?:ines)?$/;
/** JSON under one of these labels is never what was meant. */
const NEVER_JSON = /(?:xml|html|csv|zip|tar|pdf|graphql)$|^(?:image|audio|video|multipart)\//;
const FILE_AS_JSON = "The body was sent as JSON. To send the file's bytes, give their Content-Type.";

export type Encoded = Pick<HttpRequest, 'headers' | 'body' | 'pieces' | 'isTypeImplied'> & { note?: string };

/** Encodes a body as the caller's Content-Type says, and as JSON without one. A string is never encoded again. */
export function encodeBody(body: unknown, headers: HttpRequest['headers']): Encoded {
  if (body === undefined) return { headers };
  const encoded = encode(body, headers);
  const charset = declaredCharset(headers['content-type']) ?? 'utf-8';
  if (typeof encoded.body === 'string' && !/^utf-?8$/.test(charset) && differsIn(charset, encoded.body)) {
    throw new ReacherError('invalid_input', `body: text is sent as UTF-8, but Content-Type says ${charset}`, {
      hint: 'Say charset=utf-8, or give the bytes as {content, encoding: "base64"}.',
    });
  }
  return encoded;
}

function encode(body: unknown, headers: HttpRequest['headers']): Encoded {
  const asJson = {
    headers: { 'content-type': 'application/json', ...headers },
    isTypeImplied: !headers['content-type'],
  };
  if (typeof body === 'string') return /^\s*[[{]/.test(body) ? { ...asJson, body } : { headers, body };

  const type = mediaTypeOf(headers['content-type']);
  if (type === FORM || type === MULTIPART) {
    if (!isObject(body))
      throw new ReacherError('invalid_input', `body: ${type} takes an object of fields, or a string`);
    return type === FORM ? encodeForm(body, headers) : encodeMultipart(body, headers);
  }
  if (isKeptFile(body) && !isJsonType(type)) {
    throw new ReacherError('invalid_input', 'body: {file: ID} is a part of a multipart/form-data body', {
      hint: 'To send a file as the whole body, pass its id as the parameter file.',
    });
  }
  if (isInlineFile(body) && type && !isJsonType(type)) return { headers, body: readInlineFile('body', body).bytes };
  if (JSON_LINES.test(type))
    return {
      headers,
      body: [body]
        .flat()
        .map((line) => `${stringifyJson(line)}\n`)
        .join(''),
    };
  if (NEVER_JSON.test(type)) {
    throw new ReacherError('invalid_input', `body: ${type} takes a string, or bytes as {content, encoding: "base64"}`);
  }
  const looksLikeFile = !type && isInlineFile(body) && 'filename' in body;
  return { ...asJson, body: stringifyJson(body), ...(looksLikeFile && { note: FILE_AS_JSON }) };
}

/** Most charsets spell ASCII as UTF-8 does. */
function differsIn(charset: string, text: string): boolean {
  return /^(?:utf|ucs)/.test(charset) || Buffer.byteLength(text) > text.length;
}
