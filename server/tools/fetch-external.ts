import { z } from 'zod';
import type { ErrorCode } from '../core/errors.js';
import { headersSchema } from '../core/formats/headers.js';
import { stringifyJson } from '../core/formats/json.js';
import { payloadOf, pictureOf } from '../core/formats/media-type.js';
import { pickSchema } from '../core/formats/pick-path.js';
import { choice } from '../core/input.js';
import type { Lens } from '../core/payload.js';
import { type HttpReply, METHODS, type Method } from '../core/ports/http.js';
import type { Plan, Ports } from '../core/ports/index.js';
import type { Annotations, Result } from '../core/tool.js';
import { followPages, succeeded } from './support/next-pages.js';
import { encodeBody } from './support/request-body.js';

export const name = 'fetch_external';

export const description =
  'Send an HTTP request to an allowed API; your credential is added and never shown. Returns status, headers and ' +
  'body: parsed JSON, text, an image or base64. Large JSON comes with an outline of paths: repeat with cursor and ' +
  'pick to re-read it with no new request. Replies up to 25 MB.';

export const schema = z.object({
  url: z.string(),
  method: choice(METHODS).default('GET'),
  headers: headersSchema.optional(),
  body: z
    .unknown()
    .optional()
    // Some clients refuse a schema with no type, or with the list of types that zod makes of bare branches.
    .meta({ anyOf: [{ type: 'string' }, { type: 'object', additionalProperties: true }, { type: 'array' }] })
    .describe('String: as is. Else JSON, or form/multipart by Content-Type (file: {filename,content})'),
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

const HINTS: Record<number, string> = {
  401: 'The API wants a valid credential: add or replace yours in the console.',
  403: 'The credential may lack a permission, or a rate limit was reached: see body and headers.',
  404: 'Check the path. Some APIs also answer 404 for what the credential may not see.',
  429: 'Wait before trying again: the headers may say how long.',
};

export function plan({ method, url, headers = {} }: Args): Plan {
  return { http: { method, url, headers } };
}

export function lens({ pick, format }: Args): Lens {
  return { pick, format };
}

export async function handler(args: Args, { http }: Pick<Ports, 'http'>): Promise<Result> {
  const { method, url, headers = {}, pages } = args;
  const request = { method, url, ...(await encodeBody(bodyOf(args), headers)) };
  const first = await http.send(request);
  const { status, statusText } = first;
  const success = succeeded(first);
  const image = pictureOf(first);
  const follows = pages && success && method === 'GET' && !image;
  const { replies, ...onward } = follows ? await followPages(http, request, first, pages) : { replies: [first] };
  return {
    success,
    ...(!success && failureOf(first)),
    status,
    statusText,
    headers: shownHeaders(replies.at(-1) ?? first, method),
    url: first.url,
    ...(follows && { pages_read: replies.length, ...onward }),
    ...(image ? { image } : { payload: { ...payloadOf(first), parts: replies.map(({ body }) => body) } }),
  };
}

/** Models fill in an empty body on a read, which some servers refuse. */
function bodyOf({ method, body }: Args): unknown {
  return (method === 'GET' || method === 'HEAD') && ['""', '{}', '"{}"'].includes(stringifyJson(body))
    ? undefined
    : body;
}

function failureOf({ status, statusText }: HttpReply): { error: string; code: ErrorCode; hint: string } {
  const usual = status >= 500 ? 'The fault is at the API. Before repeating a write, check whether it took effect.' : '';
  const hint = HINTS[status] ?? (usual || 'See body and headers for what the API expects.');
  return { error: `The API answered ${status} ${statusText}`.trim(), code: 'http_error', hint };
}

function shownHeaders({ headers }: HttpReply, method: Method): HttpReply['headers'] {
  const inspects = method === 'HEAD' || method === 'OPTIONS';
  return Object.fromEntries(
    Object.entries(headers).filter(([header]) => !COOKIES.test(header) && (inspects || !BROWSER_POLICY.test(header))),
  );
}
