import iconv from 'iconv-lite';
import { stringify as toYaml } from 'yaml';
import { z } from 'zod';
import { headersSchema } from '../core/headers.js';
import { choice } from '../core/input.js';
import { isObject, parseJson, stringifyJson } from '../core/json.js';
import { type HttpReply, METHODS } from '../core/ports/http.js';
import type { Plan, Ports } from '../core/ports/index.js';
import type { Annotations, Result } from '../core/tool.js';

export const name = 'fetch_external';

export const description =
  'Send an HTTP request to an allowed API. Your credential for it is added for you and never shown. ' +
  'Returns status, headers and body (JSON parsed). Use pick to keep only the fields you need.';

export const schema = z.object({
  url: z.string(),
  method: choice(METHODS).default('GET'),
  headers: headersSchema.optional(),
  body: z.unknown().optional().describe('An object or array is sent as JSON; a string as it is'),
  pick: z.array(z.string()).optional().describe('Paths to keep: id, user.login, labels[].name'),
  format: choice(['json', 'yaml']).default('json'),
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

export function plan({ method, url, headers = {} }: Args): Plan {
  return { http: { method, url, headers } };
}

export async function handler(args: Args, { http }: Pick<Ports, 'http'>): Promise<Result> {
  const { method, url, pick, format } = args;
  const asJson = args.body !== undefined && typeof args.body !== 'string';
  const headers = { ...(asJson && { 'content-type': 'application/json' }), ...args.headers };
  const sent = asJson ? stringifyJson(args.body) : z.string().optional().parse(args.body);
  const reply = await http.send({ method, url, headers, body: sent });

  const success = reply.status >= 200 && reply.status < 300;
  const whole = read(reply);
  const picked = success && pick?.length && typeof whole === 'object' ? pickFrom(whole, pick) : whole;
  const body = format === 'yaml' && typeof picked === 'object' ? toYaml(picked, { lineWidth: 0 }) : picked;
  const { 'set-cookie': _, ...shown } = reply.headers;
  return { success, status: reply.status, statusText: reply.statusText, headers: shown, body, url: reply.url };
}

function read({ headers, body }: HttpReply): unknown {
  const text = iconv.decode(body, 'utf-8');
  try {
    return /json/i.test(headers['content-type'] ?? '') ? parseJson(text) : text;
  } catch {
    return text;
  }
}

function pickFrom(value: unknown, paths: string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => pickFrom(item, paths));
  return Object.fromEntries(paths.map((path) => [path, follow(value, path.match(/\[\d*\]|[^.[]+/g) ?? [])]));
}

function follow(value: unknown, [step, ...rest]: string[]): unknown {
  if (step === undefined) return value;
  if (!Array.isArray(value))
    return isObject(value) && Object.hasOwn(value, step) ? follow(value[step], rest) : undefined;
  return step === '[]' ? value.map((item) => follow(item, rest)) : follow(value[Number(step.slice(1, -1))], rest);
}
