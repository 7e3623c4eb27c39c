import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Access } from '../../core/access.js';
import type { HttpAction } from '../../core/action.js';
import type { Connection } from '../../core/connection.js';
import { ReacherError } from '../../core/errors.js';
import { isWildcard, originMatches, parseUrl } from '../../core/formats/url.js';
import { flag, line } from '../../core/input.js';
import { actorName, emailSchema, isAdmin } from '../../core/member.js';
import { CREDENTIAL_SOURCES, type HttpRequest, type Probed } from '../../core/ports/http.js';
import { presetNamed } from '../../core/presets.js';
import { decide } from '../../policy/decide.js';
import { readAccess } from '../../store/access.js';
import { query } from '../operation.js';
import { testerOf } from '../subject.js';
import { connectionNamed, connectionNameSchema } from './connections.js';

const EXCERPT_CHARS = 300;
const LOGIN_PATH = /log[-_]?(?:in|on)|sign[-_]?in|sso|saml|authorize/i;
const UNPROVEN = 'That does not show that the credential works: test a path of the API that needs it.';

const resultSchema = z.object({
  ok: z.boolean(),
  request: z.string(),
  credential: z.enum(CREDENTIAL_SOURCES).describe('Which credential was tested'),
  status: z.number().optional(),
  warning: z.string().optional().describe('Why a 2xx does not show that the credential works'),
  code: z.string().optional(),
  error: z.string().optional(),
  hint: z.string().optional(),
});
type Verdict = Omit<z.infer<typeof resultSchema>, 'request' | 'credential'>;

export const testConnection = query({
  name: 'connection.test',
  summary: "Send a harmless request with a member's credential, under their rules",
  route: 'POST /connections/:name/test',
  who: 'member',
  input: z.strictObject({
    name: connectionNameSchema,
    member: emailSchema.optional().describe('Only the local CLI may name someone else'),
    shared: flag.optional().describe("Test the shared credential, not the one that the member's calls use. For admins"),
    path: line(2_000).optional().describe("To GET instead of the preset's request; a full URL for a wildcard"),
  }),
  output: resultSchema,
  async read(context, { name, member: email, path, shared }) {
    const member = await testerOf(context, email);
    const connection = await connectionNamed(context, name);
    const usual = await readAccess(context.db, context.environment, member.id);
    if (!usual) throw new ReacherError('forbidden', `${member.email} is disabled`);
    if (shared && !isAdmin(context.actor))
      throw new ReacherError('forbidden', 'Only an admin can test the shared credential');
    const access = shared ? withSharedOnly(usual) : usual;
    const credential = context.reach.http.credentialSource(access, connection);
    if (shared && credential !== 'shared') {
      throw new ReacherError('not_found', `${name} has no shared credential that signs requests`);
    }
    const request = requestFor(connection, path);
    const what = `${request.method} ${request.url}`;
    // The log pairs a call's row with its outcome's row by these fields.
    const bothRows = { at: new Date(), callId: randomUUID(), member: member.email };
    let begun = false;

    const admit = async (action: HttpAction): Promise<void> => {
      if (action.connection !== name) throw new ReacherError('invalid_input', `${what} does not go through ${name}`);
      const { verdict, reason } = decide(action, access.rules);
      const detail = { request: `${action.method} ${action.path}`, by: actorName(context.actor), credential };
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
    const result = await context.reach.http.probe(access, request, admit).then((it) => verdictOf(it, request), failed);
    if (begun) {
      const detail = { status: result.status, code: result.code };
      await context.record({ ...bothRows, kind: 'outcome', outcome: result.ok ? 'ok' : 'failed', detail });
    }
    return { ...result, request: what, credential };
  },
});

/** The member's rules, without the credentials that would win over the shared one. */
function withSharedOnly(access: Access): Access {
  const credentials = access.credentials.filter(({ memberId }) => memberId === null);
  return { ...access, credentials, member: { ...access.member, owner: false } };
}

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

function verdictOf({ status, statusText, text, url, failure, isPage }: Probed, request: HttpRequest): Verdict {
  if (failure) {
    const hint = status === 404 ? 'The API was reached. Test a path that it has.' : failure.hint;
    return { ok: false, status, error: `${status} ${statusText} ${text.slice(0, EXCERPT_CHARS)}`.trim(), hint };
  }
  const [asked, answered] = [parseUrl(request.url), parseUrl(url)];
  const place = answered.origin + answered.path;
  const wasRedirected = place.replace(/\/$/, '') !== (asked.origin + asked.path).replace(/\/$/, '');
  if (wasRedirected && (isPage || answered.origin !== asked.origin || LOGIN_PATH.test(answered.path))) {
    return { ok: true, status, warning: `It was redirected to ${place}, which may be a login page. ${UNPROVEN}` };
  }
  return { ok: true, status, ...(isPage && { warning: `The answer is a web page. ${UNPROVEN}` }) };
}

function failed(error: unknown): Verdict {
  if (!(error instanceof ReacherError)) throw error;
  return { ok: false, code: error.code, error: error.message, hint: error.hint };
}
