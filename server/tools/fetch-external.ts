import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { labelOf } from '../core/formats/file-label.js';
import { headersSchema } from '../core/formats/headers.js';
import { stringifyJson } from '../core/formats/json.js';
import { payloadOf, pictureOf } from '../core/formats/media-type.js';
import { pickSchema } from '../core/formats/pick-path.js';
import { choice, omissible } from '../core/input.js';
import type { Lens, Payload, Picture } from '../core/payload.js';
import { fileIdSchema } from '../core/ports/files.js';
import { type HttpReply, type HttpRequest, METHODS, type Method } from '../core/ports/http.js';
import type { Plan, Ports } from '../core/ports/index.js';
import type { Annotations, Result } from '../core/tool.js';
import { followPages } from './support/next-pages.js';
import { encodeBody } from './support/request-body.js';

export const name = 'fetch_external';

export const description =
  'Send an HTTP request to an allowed API; your credential is added and never shown. Reads usually need no approval. ' +
  "Returns status, headers and body: parsed JSON, text, an image, an archive's list, or a file id. To see another " +
  'part with no new request, pass cursor with pick, find or entry.';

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
      'String: as is. Else JSON, or form/multipart by Content-Type (bytes: {file:ID} or {filename,content,encoding:base64})',
    ),
  file: omissible(z.string().pipe(fileIdSchema).pipe(z.string())).describe('A file id to send as the body'),
  save: z.boolean().optional().describe('Keep the reply as a file id, to 200 MB'),
  entry: omissible(z.string().max(1_000)).describe('In a zip or tar'),
  pick: pickSchema.optional().describe('Paths to keep: id, user.login, labels[].name, paths.*'),
  format: choice(['json', 'yaml', 'markdown', 'base64']).default('json').describe('markdown: HTML, PDF'),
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

export const searched = [];

const CUT_QUERY = /^[^#?]*\?[^#]*(?:(?<=[=+ :]|%20)#|#[^&]*&)/;
const COOKIES = /^set-cookie2?$/;
const BROWSER_POLICY =
  /^(access-control-|cross-origin-|(x-)?content-security-policy|(permissions|feature|referrer|document)-policy|report(-to|ing-endpoints)$|(strict-transport-security|timing-allow-origin|origin-agent-cluster|expect-ct|nel|p3p|alt-svc)$|x-(frame-options|xss-protection|content-type-options|download-options|dns-prefetch-control|permitted-cross-domain-policies)$)/;

export function plan(args: Args): Plan {
  return { http: requestOf(args).request };
}

export function lens({ pick, format, entry, save }: Args): Lens {
  return { pick, format, entry, save };
}

export async function handler(args: Args, { http }: Pick<Ports, 'http'>): Promise<Result> {
  const { method, pages, save } = args;
  const { request, note: onBody } = requestOf(args);
  const first = await http.send(request);
  const { status, statusText, url, failure, incomplete, saved } = first;
  const image = save || args.format === 'base64' ? undefined : pictureOf(first);
  const follows = pages && !failure && !incomplete && !first.wrote && !image && !saved;
  const { replies, ...onward } = follows ? await followPages(http, request, first, pages) : { replies: [first] };
  const payload = {
    ...payloadOf(first),
    parts: replies.map(({ body }) => body),
    label: labelOf(request, first.headers),
  };
  const notes = [onBody, first.note, ...(failure ? [] : [pages && onPages(first, image), !save && onText(payload)])];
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
    ...(image ? { image } : saved ? { saved } : { payload }),
  };
}

function requestOf({ method, url, headers = {}, body, file, save, pages }: Args): {
  request: HttpRequest;
  note?: string;
} {
  const takesNoBody = method === 'GET' || method === 'HEAD';
  // Models fill in an empty body on a read, which some servers refuse.
  const isFiller = takesNoBody && body !== undefined && ['""', '{}', '"{}"'].includes(stringifyJson(body));
  // After a # may come a place in a page, but also the rest of ?channel=#ops or of /files/C#/notes.
  if (url.includes('#') && (!takesNoBody || CUT_QUERY.test(url)))
    throw new ReacherError('invalid_input', 'What follows # in a URL is never sent', {
      hint: 'Write # as %23, or leave that part out.',
    });
  if (save && pages)
    throw new ReacherError('invalid_input', 'save keeps one reply as it came, so it goes without pages');
  if (file && takesNoBody)
    throw new ReacherError('invalid_input', `${method} sends no file: give the method, such as PUT`, {
      hint: 'To read a file, pass its id as cursor.',
    });
  if (file && body)
    throw new ReacherError('invalid_input', 'file is the whole body, so it goes without body', {
      hint: 'In a multipart/form-data body, {file: ID} is a part.',
    });
  if (file) return { request: { method, url, headers, pieces: [{ file }], save } };
  const { note, ...encoded } = encodeBody(isFiller ? undefined : body, headers);
  return { request: { method, url, ...encoded, save }, note };
}

function onPages(reply: HttpReply, image: Picture | undefined): string | undefined {
  if (reply.wrote) return 'pages was not applied: this request is a write, and each page would repeat it.';
  if (reply.saved) return 'pages was not applied: the first is too large to join to others.';
  if (reply.incomplete) return 'pages was not applied: the first is incomplete.';
  if (image) return 'pages was not applied: images cannot be joined.';
  if (reply.headers.link) return undefined;
  return 'pages found no Link header to follow: if there is more, the body or headers say how to ask for it.';
}

function onText({ kind, charset, parts }: Payload): string | undefined {
  if (kind !== 'bytes' && charset === 'utf-8' && !parts.every(isUtf8)) {
    return 'The body is not valid UTF-8 and names no other charset, so some bytes are shown as U+FFFD.';
  }
  return undefined;
}

function shownHeaders({ headers }: HttpReply, method: Method): HttpReply['headers'] {
  const inspects = method === 'HEAD' || method === 'OPTIONS';
  return Object.fromEntries(
    Object.entries(headers).filter(([header]) => !COOKIES.test(header) && (inspects || !BROWSER_POLICY.test(header))),
  );
}
