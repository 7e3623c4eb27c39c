import type { HttpAction } from '../../core/action.js';
import type { Call } from '../../core/call.js';
import type { Connection } from '../../core/connection.js';
import { ReacherError } from '../../core/errors.js';
import type { TypedUrl } from '../../core/formats/url.js';
import { withPrivateHint } from './addresses.js';
import { ACCEPTED_CODINGS } from './decompress.js';
import type { DispatcherFor } from './dispatchers.js';
import { type Answer, type Exchange, exchange } from './exchange.js';
import { READ_PATIENCE, WRITE_PATIENCE } from './open-replies.js';
import { isExpired, mayRenewEarly, type Renew, type Staleness } from './renewal.js';
import { withRetries } from './retry.js';
import type { RoomFor } from './room.js';
import { sign } from './sign.js';
import type { Signer } from './signer.js';
import type { Sendable } from './upload.js';

/** One request that the rules have allowed. */
export interface Hop {
  request: Sendable;
  url: TypedUrl;
  action: HttpAction;
  connection: Connection;
  signer: Signer | undefined;
  /** Set where the API has handed a read on to one of its download hosts. */
  isDownload?: boolean;
}

export type Deliver = (hop: Hop, call: Call, first: Hop) => Promise<Answer>;

/** Signs and sends one hop. Only a read is ever sent twice. */
export function createDeliver(dispatcherFor: DispatcherFor, renew: Renew, roomFor: RoomFor): Deliver {
  return async (hop, call, asked) => {
    const { connection, action, signer: first } = hop;
    const { auth } = connection;
    const unsigned = { ...outgoing(hop, call.signal), room: roomFor(call, asked) };
    const dispatcher = dispatcherFor(connection, call.access, hop.url.origin);

    async function send(signer: Signer | undefined): Promise<Answer> {
      const signed = signer ? await sign(unsigned, auth, signer.parts) : unsigned;
      const once = (): Promise<Answer> => exchange(dispatcher, signed);
      return (action.writes ? once() : withRetries(once, call)).catch((error: unknown) => {
        throw withPrivateHint(error, connection);
      });
    }
    if (!first || !('tokenUrl' in auth)) return send(first);

    async function renewed(stale: Signer, why: Staleness): Promise<Signer> {
      const signer = await renew(call.access, connection, stale, why);
      call.conceal(signer.scrubber);
      return signer;
    }
    if (isExpired(first.parts)) return send(await renewed(first, 'expired'));
    const answer = await send(first);
    if (answer.status !== 401 || !mayRenewEarly(connection, first.parts)) return answer;
    const second = await renewed(first, 'rejected').catch((error: unknown) => {
      if (!(error instanceof ReacherError)) throw error;
      throw new ReacherError(error.code, error.message, { hint: error.hint, fields: { status: answer.status } });
    });
    return action.writes ? answer : send(second);
  };
}

function outgoing(
  { request: { method, headers: own, body, upload, save }, url, action, connection }: Hop,
  signal: AbortSignal,
): Exchange {
  const asked: Record<string, string> = { 'user-agent': 'reacher', ...connection.headers, ...own };
  // How the bytes travel is ours to say. A part of a packed body cannot be unpacked, and so not scrubbed.
  const { 'content-length': _length, connection: _connection, 'keep-alive': _alive, te: _te, ...headers } = asked;
  const plain = method === 'HEAD' || save || headers.range || headers['accept-encoding'] === 'identity';
  headers['accept-encoding'] = plain ? 'identity' : ACCEPTED_CODINGS;
  const { writes, via } = action;
  // The github driver parses its replies, and has no use for part of one.
  const patience = via === 'fetch' ? (writes ? WRITE_PATIENCE : READ_PATIENCE) : undefined;
  return { origin: url.origin, target: url.path + url.query, method, headers, body, upload, signal, writes, patience };
}
