import { isUtf8 } from 'node:buffer';
import { ResultType, Sniffer } from 'encoding-sniffer/sniffer';
import type { Payload, Picture } from '../payload.js';
import type { HttpReply } from '../ports/http.js';

/** Claude takes 5 MB of base64 for an image. */
export const MAX_PICTURE_BYTES = 3_750_000;

/** The standard asks for a charset within 1,024 bytes, but browsers read on, and pages rely on that. */
const MARKUP_HEAD_BYTES = 16_384;
const BOM_BYTES = 3;

const JSON_TYPE = /[/+-]json(?:-[\d.]+)?$/;
const HTML_TYPE = /\/x?html(?:\+xml)?$/;
const TEXT_TYPE =
  /^(?:text|message)\/|[/+-](?:xml|ya?ml|toml|csv|sql|sh|graphql|(?:java|ecma)script|(?:nd)?jsonl?|json-seq|jsonlines|urlencoded|pem-file|jwt)$|^application\/vnd\.github\b/;

/** A client that is handed anything else as an image fails the whole conversation, so the label is not enough. */
const SIGNATURES = new Map([
  ['image/png', /^\x89PNG/],
  ['image/jpeg', /^\xff\xd8\xff/],
  ['image/gif', /^GIF8/],
  ['image/webp', /^RIFF.{4}WEBP/s],
]);

/** A Content-Type without its parameters, in lower case. */
export function mediaTypeOf(contentType = ''): string {
  return (contentType.split(/[;,]/, 1)[0] ?? '').trim().toLowerCase();
}

export function pictureOf({
  status,
  headers,
  body,
}: Pick<HttpReply, 'status' | 'headers' | 'body'>): Picture | undefined {
  // A range of an image starts like one and cannot be shown.
  if (status === 206) return undefined;
  if (!mediaTypeOf(headers['content-type']).startsWith('image/') || body.length > MAX_PICTURE_BYTES) return undefined;
  const start = body.toString('latin1', 0, 12);
  const [mimeType] = [...SIGNATURES].find(([, signature]) => signature.test(start)) ?? [];
  return mimeType ? { mimeType, bytes: body } : undefined;
}

export function isJsonType(type: string): boolean {
  return JSON_TYPE.test(type);
}

export function declaredCharset(contentType = ''): string | undefined {
  return /;\s*charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1]?.toLowerCase();
}

export function payloadOf({ headers, body }: Pick<HttpReply, 'headers' | 'body'>): Payload {
  const type = mediaTypeOf(headers['content-type']);
  const declared = declaredCharset(headers['content-type']);
  const payload = (kind: Payload['kind']): Payload => ({
    kind,
    charset: charsetOf(body, type, declared),
    parts: [body],
  });
  if (JSON_TYPE.test(type)) return payload('json');
  if (HTML_TYPE.test(type)) return payload('html');
  if (TEXT_TYPE.test(type) || body.length === 0) return payload('text');
  // Frameworks add a charset to any type, so here it proves nothing by itself.
  return payload((type === '' || declared) && isUtf8(body) ? 'text' : 'bytes');
}

/** A byte order mark wins, then Content-Type, then what HTML or XML says of itself, as in a browser. */
function charsetOf(body: Buffer, type: string, declared: string | undefined): string {
  // Browsers know no UTF-32, and would take its mark for that of UTF-16.
  if (declared?.startsWith('utf-32')) return declared;
  const maxBytes = /(?:html|xml)$/.test(type) ? MARKUP_HEAD_BYTES : BOM_BYTES;
  const sniffer = new Sniffer({ transportLayerEncodingLabel: declared, maxBytes });
  sniffer.write(body.subarray(0, maxBytes));
  return sniffer.resultType === ResultType.DEFAULT ? (declared ?? 'utf-8') : sniffer.encoding.toLowerCase();
}
