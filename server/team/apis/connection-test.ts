import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { HttpAction } from '../../core/action.js';
import type { Connection } from '../../core/connection.js';
import { ReacherError } from '../../core/errors.js';
import { isWildcard, originMatches } from '../../core/formats/url.js';
import { line } from '../../core/input.js';
import { actorName, emailSchema } from '../../core/member.js';
import type { HttpRequest, Probed } from '../../core/ports/http.js';
import { presetNamed } from '../../core/presets.js';
import { decide } from '../../policy/decide.js';
import { readAccess } from '../../store/access.js';
import { query } from '../operation.js';
import { testerOf } from '../subject.js';
import { connectionNamed, connectionNameSchema } from './connections.js';

const EXCERPT_CHARS = 300;

const resultSchema = z.object({
  ok: z.boolean(),
  request: z.string(),
  status: z.number().optional(),
  code: z.string().optional(),
  error: z.string().optional(),
  hint: z.string().optional(),
});
type Verdict = Omit<z.infer<typeof resultSchema>, 'request'>;

export const testConnection = query({
  name: 'connection.test',
  summary: "Send a harmless request with a member's credential, under their rules",
  route: 'POST /connections/:name/test',
  who: 'member',
  input: z.strictObject({
    name: connectionNameSchema,
    member: emailSchema.optional().describe('Only the local CLI may name someone else'),
    path: line(2_000).optional().describe("To GET instead of the preset's request; a full URL for a wildcard"),
  }),
  output: resultSchema,
  async read(context, { name, member: email, path }) {
    const member = await testerOf(context, email);
    const connection = await connectionNamed(context, name);
    const access = await readAccess(context.db, context.environment, member.id);
    if (!access) throw new ReacherError('forbidden', `${member.email} is disabled`);
    const request = requestFor(connection, path);
    const what = `${request.method} ${request.url}`;
    // The log finds and counts a call's outcome by these.
    const bothRows = { at: new Date(), callId: randomUUID(), member: member.email };
    let begun = false;

    const admit = async (action: HttpAction): Promise<void> => {
      if (action.connection !== name) throw new ReacherError('invalid_input', `${what} does not go through ${name}`);
      const { verdict, reason } = decide(action, access.rules);
      const detail = { request: `${action.method} ${action.path}`, by: actorName(context.actor) };
      const outcome = verdict === 'allow' ? undefined : 'refused';
      await context.record({
        ...bothRows,
        kind: 'call',
        target: name,
        verdict,
        rule: reason,
        outcome,
        detail,
      });
      if (outcome) {
        throw new ReacherError('denied', `Blocked: ${reason}`, {
          hint: 'A test needs a rule that allows its request.',
        });
      }
      begun = true;
    };
    const okField = path ? undefined : presetNamed(connection.preset)?.test.okField;
    const result = await context.reach.http.probe(access, request, admit).then((it) => verdictOf(it, okField), failed);
    if (begun) {
      const detail = { status: result.status, code: result.code };
      await context.record({ ...bothRows, kind: 'outcome', outcome: result.ok ? 'ok' : 'failed', detail });
    }
    return { ...result, request: what };
  },
});

function requestFor({ origin, pathPrefix, preset }: Connection, typed: string | undefined): HttpRequest {
  if (typed && /^https?:\/\//i.test(typed)) return { method: 'GET', url: typed, headers: {} };
  const test = typed ? undefined : presetNamed(preset)?.test;
  const host = test?.origin && originMatches(origin, test.origin) ? test.origin : origin;
  if (isWildcard(host)) throw new ReacherError('invalid_input', `${origin} is a wildcard: give a full URL as the path`);
  const path = (typed ?? test?.path ?? '').replace(/^(?=[^/])/, '/');
  const url = host + (`${path}/`.startsWith(`${pathPrefix}/`) ? path : pathPrefix + path);
  const headers: HttpRequest['headers'] = test?.json ? { 'content-type': 'application/json' } : {};
  return { method: test?.method ?? 'GET', url, headers, body: test?.json };
}

function verdictOf({ status, statusText, text }: Probed, okField: string | undefined): Verdict {
  const saysOk = !okField || new RegExp(`"${okField}"\\s*:\\s*true`).test(text);
  if (status >= 200 && status < 300 && saysOk) return { ok: true, status };
  const hint = status === 404 ? 'The API was reached. Test a path that it has.' : undefined;
  return { ok: false, status, error: `${status} ${statusText} ${text.slice(0, EXCERPT_CHARS)}`.trim(), hint };
}

function failed(error: unknown): Verdict {
  if (!(error instanceof ReacherError)) throw error;
  return { ok: false, code: error.code, error: error.message, hint: error.hint };
}
