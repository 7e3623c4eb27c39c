import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { headersSchema } from '../core/formats/headers.js';
import { stringifyJson } from '../core/formats/json.js';
import { payloadOf, pictureOf } from '../core/formats/media-type.js';
import { pickSchema } from '../core/formats/pick-path.js';
import { choice } from '../core/input.js';
import type { Lens, Payload } from '../core/payload.js';
import { type HttpReply, type HttpRequest, METHODS, type Method } from '../core/ports/http.js';
import type { Plan, Ports } from '../core/ports/index.js';
import type { Annotations, Result } from '../core/tool.js';
import { followPages } from './support/next-pages.js';
import { encodeBody } from './support/request-body.js';

export const name = 'fetch_external';

export const description =
  'Send an HTTP request to an allowed API; your credential is added and never shown. Returns status, headers and ' +
  'body: parsed JSON, text, an image or base64. Large JSON comes with an outline of paths: repeat with cursor and ' +
  'pick to re-read it with no new request. Replies up to 25 MB.';

const OBJECT = { type: 'object', additionalProperties: true };

export const schema = z.object({
  url: z.string(),
  method: choice(METHODS).default('GET'),
  headers: headersSchema.optional(),
  body: z
    .unknown()
    .optional()
    // Some clients refuse a schema with no type, or with the list of types that zod makes of bare branches.
    .meta({ anyOf: [{ type: 'string' }, OBJECT, { type: 'array', items: OBJECT }] })
    .describe(
      'String: as is. Else JSON, or form/multipart by Content-Type (bytes: {filename,content,encoding:base64})',
    ),
  pick: pickSchema.optional().describe('Paths to keep: id, user.login, labels[].name'),
  format: choice(['json', 'yaml', 'markdown']).default('json').describe('markdown is for HTML'),
  pages: z.int().min(0).max(20).optional().describe('Further Link rel=next pages to join'),
});
type Args = z.infer<typeof schema>;

export const annotations: Annotations = {
  title: 'Call an API',
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: true,
};

export const needs = ['http'] as const;

const COOKIES = /^set-cookie2?$/;
const BROWSER_POLICY =
  /^(access-control-|cross-origin-|(x-)?content-security-policy|(permissions|feature|referrer|document)-policy|report(-to|ing-endpoints)$|(strict-transport-security|timing-allow-origin|origin-agent-cluster|expect-ct|nel|p3p|alt-svc)$|x-(frame-options|xss-protection|content-type-options|download-options|dns-prefetch-control|permitted-cross-domain-policies)$)/;

export function plan(args: Args): Plan {
  return { http: requestOf(args).request };
}

export function lens({ pick, format }: Args): Lens {
  return { pick, format };
}

export async function handler(args: Args, { http }: Pick<Ports, 'http'>): Promise<Result> {
  const { method, pages, format } = args;
  const { request, note: onBody } = requestOf(args);
  const first = await http.send(request);
  const { status, statusText, url, failure, incomplete } = first;
  const image = pictureOf(first);
  const follows = pages && !failure && !incomplete && !first.wrote && !image;
  const { replies, ...onward } = follows ? await followPages(http, request, first, pages) : { replies: [first] };
  const payload = { ...payloadOf(first), parts: replies.map(({ body }) => body) };
  const notes = [onBody, first.note, ...(failure ? [] : [pages && onPages(first), onText(payload, format)])];
  return {
    success: !failure,
    ...failure,
    status,
    statusText,
    headers: shownHeaders(replies.at(-1) ?? first, method),
    url,
    ...(incomplete && { incomplete }),
    ...(follows && { pages_read: replies.length, ...onward }),
    ...(notes.some(Boolean) && { note: notes.filter(Boolean).join(' ') }),
    ...(image ? { image } : { payload }),
  };
}

function requestOf({ method, url, headers = {}, body }: Args): { request: HttpRequest; note?: string } {
  // Models fill in an empty body on a read, which some servers refuse.
  const isFiller = (method === 'GET' || method === 'HEAD') && ['""', '{}', '"{}"'].includes(stringifyJson(body));
  const { note, ...encoded } = encodeBody(isFiller ? undefined : body, headers);
  return { request: { method, url, ...encoded }, note };
}

function onPages(reply: HttpReply): string | undefined {
  if (reply.wrote) return 'pages was not applied: this request is a write, and each page would repeat it.';
  if (reply.headers.link) return undefined;
  return 'pages found no Link header to follow: if there is more, the body or headers say how to ask for it.';
}

function onText({ kind, charset, parts }: Payload, format: Args['format']): string | undefined {
  if (kind !== 'bytes' && charset === 'utf-8' && !parts.every(isUtf8)) {
    return 'The body is not valid UTF-8 and names no other charset, so some bytes are shown as U+FFFD.';
  }
  return format === 'markdown' && kind !== 'html' ? 'format was not applied: the body is not HTML.' : undefined;
}

function shownHeaders({ headers }: HttpReply, method: Method): HttpReply['headers'] {
  const inspects = method === 'HEAD' || method === 'OPTIONS';
  return Object.fromEntries(
    Object.entries(headers).filter(([header]) => !COOKIES.test(header) && (inspects || !BROWSER_POLICY.test(header))),
  );
}
