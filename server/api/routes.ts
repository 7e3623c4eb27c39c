import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { AuthenticateAdmin } from '../auth/admin-bearer.js';
import { httpStatusOf, ReacherError } from '../core/errors.js';
import { isObject } from '../core/formats/json.js';
import type { Actor } from '../core/member.js';
import type { Log } from '../core/services.js';
import { operations } from '../team/operations.js';
import type { Team } from '../team/team.js';
import { openApi } from './openapi.js';

/** Room for the largest team file, written as a JSON string. */
const MAX_BODY_BYTES = 20 * 1024 * 1024;

export type ApiEnv = { Variables: { actor: Actor } };

interface Dependencies {
  team: Team;
  authenticate: AuthenticateAdmin;
  publicUrl: string;
  version: string;
  log: Log;
}

/** The admin API: one route for each operation that has one. */
export function apiRoutes({ team, authenticate, publicUrl, version, log }: Dependencies): Hono<ApiEnv> {
  const app = new Hono<ApiEnv>();
  app.use(async (c, next) => {
    c.header('cache-control', 'no-store');
    c.set('actor', await authenticate(c.req.header('authorization')));
    await next();
  });

  const limit = bodyLimit({
    maxSize: MAX_BODY_BYTES,
    onError() {
      throw new ReacherError('too_large', 'The request is larger than 20 MiB');
    },
  });
  for (const operation of operations) {
    const [method, path] = operation.route?.split(' ') ?? [];
    if (!method || !path) continue;
    app.on(method, path, operation.takesBytes ? (_, next) => next() : limit, async (c) => {
      const body = operation.takesBytes ? { bytes: c.req.raw.body } : await bodyOf(c);
      const input = { ...c.req.query(), ...body, ...c.req.param() };
      // A body can be held back for minutes, and the token revoked meanwhile.
      const actor = method === 'GET' ? c.var.actor : await authenticate(c.req.header('authorization'));
      const output = await team.run(actor, operation, input);
      // An operation with more to say than fits in memory answers with a stream.
      return output instanceof Response ? c.newResponse(output.body, output) : c.json(output);
    });
  }
  app.get('/openapi.json', (c) => c.json(openApi(operations, publicUrl, version)));
  app.all('*', (c) => {
    throw new ReacherError('not_found', `No such route: ${c.req.method} ${c.req.path}`, {
      hint: 'See /api/v1/openapi.json.',
    });
  });

  app.onError((err, c) => {
    if (!(err instanceof ReacherError)) {
      log.error({ err }, 'an admin API request failed');
      return c.json({ error: 'Internal error', code: 'internal', hint: "See the server's log." }, 500);
    }
    if (err.code === 'unauthenticated') c.header('www-authenticate', 'Bearer');
    return c.json({ error: err.message, code: err.code, hint: err.hint }, httpStatusOf(err));
  });
  return app;
}

async function bodyOf(c: Context): Promise<Record<string, unknown>> {
  if ((await c.req.text()).trim() === '') return {};
  const body: unknown = await c.req.json().catch(() => undefined);
  if (!isObject(body)) throw new ReacherError('invalid_input', 'The body must be a JSON object');
  return body;
}
