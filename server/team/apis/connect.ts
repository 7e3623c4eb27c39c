import { z } from 'zod';
import { destinationOf } from '../../core/connection.js';
import { connectionLabel } from '../../core/credential.js';
import { ReacherError } from '../../core/errors.js';
import type { Connecting } from '../../core/ports/http.js';
import { readAccess } from '../../store/access.js';
import { saveAttempt, takeAttempt } from '../../store/connect-attempts.js';
import { readCredential, saveCredential } from '../../store/credentials.js';
import { inChange } from '../../store/engine/revision.js';
import { hashToken, keyedHash, newToken } from '../../vault/tokens.js';
import { type Context, change, query } from '../operation.js';
import { subjectOf } from '../subject.js';
import { connectionNamed, connectionNameSchema } from './connections.js';

const AGAIN = 'Press Connect again.';

async function connecting(context: Context, name: string, state: string): Promise<Connecting> {
  const connection = await connectionNamed(context, name);
  if (connection.auth.type !== 'oauth-code') {
    throw new ReacherError('invalid_input', `${name} takes a pasted credential, not Connect`);
  }
  const app = await readCredential(context.db, connectionLabel(connection, null));
  if (!app) {
    throw new ReacherError('not_configured', `${name} has no OAuth app yet`, {
      hint: `An admin stores its client ID and secret with: reacher credential set ${name} --shared`,
    });
  }
  // Derived with a key of ours, the PKCE verifier needs no storing and cannot be told from the state.
  return { connection, app, verifier: keyedHash(context.keyring.cookies, `connect verifier ${state}`) };
}

/** The provider's answer is that of RFC 6749, section 4.1.2.1. */
function refusal(name: string, error = 'no code', description?: string): ReacherError {
  const said = description ? `${description.slice(0, 300)} (${error})` : error;
  const isDeclined = error === 'access_denied';
  const why = isDeclined ? 'you or the provider declined' : 'the provider refused';
  return new ReacherError('token_refused', `${name} was not connected, because ${why}: ${said}`, {
    hint: isDeclined ? AGAIN : `${AGAIN} If it lasts, an admin should check the OAuth app and its scope.`,
  });
}

export const beginConnect = change({
  name: 'connect.begin',
  summary: "Start connecting your account: returns the provider's page to send the browser to",
  who: 'member',
  input: z.object({ connection: connectionNameSchema }),
  output: z.object({ url: z.string() }),
  async change(context, { connection }) {
    const { id: memberId } = await subjectOf(context);
    const state = newToken('connect');
    const flow = await connecting(context, connection, state);
    const destination = destinationOf(flow.connection);
    await saveAttempt(context.db, { memberId, connection, destination, stateHash: hashToken(state) });
    return { result: { url: context.reach.http.authorizationUrl(flow, state) }, target: connection };
  },
});

export const finishConnect = query({
  name: 'connect.finish',
  summary: 'Finish connecting, with the query that the provider sent to /connect/callback',
  who: 'member',
  input: z.object({
    state: z.string().max(200),
    code: z.string().max(8_192).optional(),
    error: z.string().max(200).optional(),
    error_description: z.string().max(8_192).optional(),
  }),
  output: z.object({ connection: z.string() }),
  async read(context, { state, code, error, error_description: description }) {
    const { id: memberId } = await subjectOf(context);
    const attempt = await takeAttempt(context.db, memberId, hashToken(state));
    if (!attempt) {
      throw new ReacherError('forbidden', 'This link has expired, was used already, or is not yours', { hint: AGAIN });
    }
    const { connection: name, destination } = attempt;

    async function unchanged(db: Context['db']): Promise<Connecting> {
      const flow = await connecting({ ...context, db }, name, state);
      if (destinationOf(flow.connection) === destination) return flow;
      throw new ReacherError('conflict', `${name} was changed while you were connecting`, { hint: AGAIN });
    }

    try {
      if (!code) throw refusal(name, error, description);
      const flow = await unchanged(context.db);
      const access = await readAccess(context.db, context.environment, memberId);
      if (!access) throw new ReacherError('forbidden', 'Your account changed just now');
      const credential = await context.reach.http.redeem(
        flow,
        code,
        connectionLabel(flow.connection, memberId),
        access,
      );
      await context.record({ target: name });
      await inChange(context.db, async (tx) => {
        await unchanged(tx);
        await saveCredential(tx, credential);
      });
      return { connection: name };
    } catch (failure) {
      await context.record({ target: name, outcome: 'failed' });
      if (!(failure instanceof ReacherError)) throw failure;
      throw new ReacherError(failure.code, failure.message, { hint: failure.hint, fields: { connection: name } });
    }
  },
});
