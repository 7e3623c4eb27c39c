import { z } from 'zod';
import { ReacherError } from './errors.js';
import { headerNameSchema, headerValueSchema } from './formats/headers.js';
import { line } from './input.js';

/** Where the secret goes in a header's template. */
export const SECRET_SLOT = '{secret}';
export const AUTH_STYLES =
  'bearer, basic, header:NAME[,NAME], header:NAME=TEMPLATE, query:NAME, oauth-client, oauth-code, aws or none';

const secretHeader = z.strictObject({
  name: headerNameSchema,
  template: headerValueSchema.refine(
    (template) => template.split(SECRET_SLOT).length === 2,
    `a template holds ${SECRET_SLOT} once, as in "Token ${SECRET_SLOT}"`,
  ),
});

const endpoint = line(2_000).refine((text) => {
  const url = URL.parse(text);
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.hash;
}, 'expected a full http(s) URL without a user name');

const oauth = {
  tokenUrl: endpoint,
  scope: line(4_000).optional(),
  /** Where the client's id and secret go: RFC 6749, section 2.3.1. */
  clientAuth: z.enum(['basic', 'body']).optional(),
  /** Added to the first request of the flow, such as `audience` or `access_type`. */
  parameters: z
    .record(line(100), line(1_000))
    .refine((all) => Object.keys(all).length <= 20, 'at most 20 parameters')
    .optional(),
};

const awsName = line(63).regex(/^[a-z0-9-]+$/, 'use lower-case letters, digits and dashes');

/** How a connection's requests are signed. */
export const authSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.enum(['none', 'bearer', 'basic']) }),
  z.strictObject({ type: z.literal('header'), headers: z.array(secretHeader).min(1).max(8) }),
  z.strictObject({ type: z.literal('query'), name: line(100) }),
  z.strictObject({ type: z.literal('oauth-client'), ...oauth }),
  z.strictObject({ type: z.literal('oauth-code'), authorizeUrl: endpoint, ...oauth }),
  z.strictObject({ type: z.literal('aws'), region: awsName.optional(), service: awsName.optional() }),
]);
export type Auth = z.infer<typeof authSchema>;
export type OAuth = Extract<Auth, { tokenUrl: string }>;

/** Reads one of AUTH_STYLES as the fields that it gives `authSchema`. */
export function parseAuthStyle(text: string): { type: string; [field: string]: unknown } {
  const [, word = '', detail] = /^\s*([\w-]+)\s*(?::(.*))?$/.exec(text) ?? [];
  const type = word.toLowerCase();
  if (type === 'header' && detail) return { type, headers: parseSecretHeaders(detail) };
  if (type === 'query' && detail) return { type, name: detail };
  if (!detail && /^(none|bearer|basic|oauth-client|oauth-code|aws)$/.test(type)) return { type };
  throw new ReacherError('invalid_input', `expected ${AUTH_STYLES}`);
}

function parseSecretHeaders(detail: string): z.input<typeof secretHeader>[] {
  const [, name = '', template] = /^([^=:]*)[=:](.*)$/.exec(detail) ?? [];
  if (template !== undefined) return [{ name, template }];
  return [...new Set(detail.toLowerCase().split(/\s*,\s*/))].map((name) => ({ name, template: SECRET_SLOT }));
}

/** The short form that `parseAuthStyle` reads. */
export function describeAuth(auth: Auth): string {
  if (auth.type === 'query') return `query:${auth.name}`;
  if (auth.type !== 'header') return auth.type;
  return `header:${auth.headers.map(({ name, template }) => (template === SECRET_SLOT ? name : `${name}=${template}`))}`;
}
