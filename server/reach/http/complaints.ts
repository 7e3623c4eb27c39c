import { z } from 'zod';
import { readJsonAs } from '../../core/formats/json-reply.js';
import { isGraphqlPath } from '../../policy/request/effect.js';
import type { Hop } from './deliver.js';
import type { Answer } from './exchange.js';

/** A failure that an API reports in the body of a 200. */
export interface Complaint {
  said: string;
  /** Whether the rest of the request succeeded. */
  isPartial: boolean;
}

/** Parsing takes the main thread. Of a larger reply, only the two ends are looked at. */
const MAX_PARSED_BYTES = 2 * 1024 * 1024;
const END_BYTES = 4_096;

const AWS_PART_FAILED =
  /<Error><|<BatchResultErrorEntry>|"(?:Failed(?:Record|Entry|Put)Count"\s*:\s*[1-9]|(?:Failed|failures)"\s*:\s*\[\s*\{|Unprocessed(?:Items|Keys)"\s*:\s*\{\s*")/;

const messages = z
  .array(z.object({ message: z.string().catch('see errors') }).catch({ message: 'see errors' }))
  .nullish()
  .transform((list) => (list ?? []).map(({ message }) => message));
const graphqlSchema = z.object({ errors: messages, data: z.record(z.string(), z.unknown()).nullish() });
const slackSchema = z.object({
  ok: z.literal(false),
  error: z.string().catch('ok is false'),
  needed: z.string().optional(),
});
const cloudflareSchema = z.object({ success: z.literal(false), errors: messages });
const rpcSchema = z.object({ jsonrpc: z.literal('2.0'), error: z.object({ message: z.string() }) });

/** Only an API that is known to answer so is believed: elsewhere the same words may be a stored document. */
export function complaintIn({ body }: Answer, { action, connection, url, request }: Hop): Complaint | undefined {
  const start = body.toString('latin1', 0, END_BYTES);
  const read = <T>(schema: z.ZodType<T>): T | undefined =>
    body.length <= MAX_PARSED_BYTES ? readJsonAs(schema, body.toString()) : undefined;
  const whole = (said: string | undefined): Complaint | undefined => (said ? { said, isPartial: false } : undefined);

  if (/graphql\/?$/i.test(url.path) || isGraphqlPath(url, connection)) return graphqlComplaint(body);
  switch (action.service) {
    case 'slack': {
      const said = /"ok"\s*:\s*false/.test(start) ? read(slackSchema) : undefined;
      return whole(said && (said.needed ? `${said.error} (needs ${said.needed})` : said.error));
    }
    case 'cloudflare': {
      const said = /"success"\s*:\s*false/.test(start) && !/\/values\//.test(url.path) && read(cloudflareSchema);
      return whole(said ? said.errors.join('; ') || 'success is false' : undefined);
    }
    case 'elasticsearch':
      return elasticsearchComplaint(start);
  }
  if (connection.auth.type === 'aws') return request.method === 'GET' ? undefined : awsComplaint(endsOf(body));
  return request.method === 'POST' && start.includes('"jsonrpc"') ? whole(read(rpcSchema)?.error.message) : undefined;
}

/** The GraphQL specification, section 7.1: `errors` beside `data` is a partial result. */
function graphqlComplaint(body: Buffer): Complaint | undefined {
  if (!body.includes('"errors"')) return undefined;
  if (body.length > MAX_PARSED_BYTES) {
    return /"errors"\s*:\s*\[\s*\{/.test(endsOf(body)) ? { said: 'see errors', isPartial: true } : undefined;
  }
  const replies = [readJsonAs(z.union([graphqlSchema, z.array(graphqlSchema)]), body.toString()) ?? []].flat();
  const errors = replies.flatMap((reply) => reply.errors);
  const isPartial = replies.some(({ data }) => Object.values(data ?? {}).some((value) => value !== null));
  return errors.length > 0 ? { said: errors.slice(0, 5).join('; '), isPartial } : undefined;
}

/** These flags come before the first hit or item, whose own fields must not be taken for them. */
function elasticsearchComplaint(start: string): Complaint | undefined {
  const [head = ''] = start.split(/"(?:hits|items|_source|docs)"/, 1);
  if (!/"(?:took|_shards)"/.test(head)) return undefined;
  const said = /"(?:errors|timed_out)"\s*:\s*true|"failed"\s*:\s*[1-9]\d*/.exec(head)?.[0];
  return said ? { said, isPartial: true } : undefined;
}

/** S3 sends its status before it copies, joins or deletes objects, and batch operations count their failures. */
function awsComplaint(ends: string): Complaint | undefined {
  const code = /^\s*(?:<\?xml[^>]*>\s*)?<Error>.*?<Code>([^<]*)/s.exec(ends)?.[1];
  if (code) return { said: code, isPartial: false };
  return AWS_PART_FAILED.test(ends)
    ? { said: 'see the failed or unprocessed entries in body', isPartial: true }
    : undefined;
}

function endsOf(body: Buffer): string {
  return body.toString('latin1', 0, END_BYTES) + body.toString('latin1', Math.max(END_BYTES, body.length - END_BYTES));
}
