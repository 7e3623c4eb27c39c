import { ReacherError } from '../../core/errors.js';
import type { HttpRequest } from '../../core/ports/http.js';

const MAX_OVERRIDES = 8;
/** CGI and its heirs read `_` in a header's name as `-`. */
const HEADER = /^x[-_](http[-_]method([-_]override)?|method[-_]override)$/;
/** PHP reads a leading `.` as `_`; `$httpMethod` is Google's, and `_HttpMethod` Salesforce's. */
const PARAMETER = /^\s*([_.]method|[_$]httpmethod|x-http-method-override)(\[.*)?$/i;
const JSON_FIELD = /[{,]\s*"_method"\s*:\s*"([a-z]{1,20})"/gi;
const ESCAPED_LETTER = /\\u00([4-7][\da-f])/gi;
/** Once the name has matched the rest cannot fail, so nothing is scanned twice. */
const MULTIPART_FIELD = /\bname=["']?_method\b.*?(?:\n\r?\n([a-z]{0,20})|$)/gis;

/** The name of such a field in any of these formats, once its escapes are undone. */
const ANY_FIELD =
  /(?:"|\bname='?|(?:^|&)[\s+]{0,64}|[\s+]{64})(?:_method|[_$]httpmethod|x-http-method-override)\b|(?:^|&|[\s+]{64})[\s+]{0,64}\.method\b/i;
const OVERLAP_CHARS = 1_000;

/** For a body that is too large to parse. Since its value is not read, any field that may name a method is refused. */
export async function refuseOverrideIn(type: string, body: AsyncIterable<Uint8Array>): Promise<void> {
  if (type && !/urlencoded|multipart|json/i.test(type)) return;
  let text = '';
  for await (const piece of body) {
    text = text.slice(-OVERLAP_CHARS) + Buffer.from(piece).toString('latin1');
    const plain = text.replace(/(?:%|\\u00)([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    if (/method/i.test(plain) && ANY_FIELD.test(plain)) {
      throw new ReacherError(
        'invalid_input',
        'The file has a field such as _method, which could turn this POST into another method',
        {
          hint: 'Send it with the Content-Type application/octet-stream, with PUT, or as a part of a multipart body.',
        },
      );
    }
  }
}

/** The methods that a request asks the upstream to use instead of its own. */
export function overridesOf({ method, headers, body }: Omit<HttpRequest, 'url'>, query: string): string[] {
  const asked = Object.keys(headers).flatMap((name) => (HEADER.test(name) ? (headers[name] ?? []) : []));
  const inBody = method === 'POST' && body ? inBodyOf(headers['content-type'] ?? '', body) : [];
  const all = [...asked, ...inParameters(query), ...inBody];
  if (all.length === 0) return all;
  const methods = new Set(
    all
      .join()
      .toUpperCase()
      .match(/[^\s,]+/g),
  );
  if (methods.size > MAX_OVERRIDES) {
    throw new ReacherError('invalid_input', `The request asks for more than ${MAX_OVERRIDES} other methods`);
  }
  return [...methods];
}

function inParameters(encoded: string): string[] {
  if (!/method|%/i.test(encoded)) return [];
  return [...new URLSearchParams(encoded)].filter(([name]) => PARAMETER.test(name)).map(([, value]) => value);
}

/** Rails and Laravel take `_method` from the body of a POST, which without a type is a form. */
function inBodyOf(type: string, body: string | Uint8Array): string[] {
  const text = typeof body === 'string' ? body : Buffer.from(body).toString('latin1');
  const captured = (found: Iterable<string[]>): string[] => [...found].map(([, method = '']) => method);
  const letter = (_: string, hex: string): string => String.fromCharCode(Number.parseInt(hex, 16));
  // A type may name several of these, and servers differ in which they go by.
  return [
    !type || /urlencoded/i.test(type) ? inParameters(text) : [],
    /multipart/i.test(type) ? captured(text.matchAll(MULTIPART_FIELD)) : [],
    /json/i.test(type) ? captured(text.replace(ESCAPED_LETTER, letter).matchAll(JSON_FIELD)) : [],
  ].flat();
}
