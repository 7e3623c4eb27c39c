import type { HttpAction } from '../../core/action.js';
import type { Call } from '../../core/call.js';
import type { Connection } from '../../core/connection.js';
import { ReacherError } from '../../core/errors.js';
import { labelOf } from '../../core/formats/file-label.js';
import type { TypedUrl } from '../../core/formats/url.js';
import type { Files } from '../../core/ports/files.js';
import { withPrivateHint } from './addresses.js';
import type { DispatcherFor } from './dispatchers.js';
import { ACCEPTED_CODINGS } from './exchange/decompress.js';
import type { Room } from './exchange/intake.js';
import { READ_PATIENCE, WRITE_PATIENCE } from './exchange/open-replies.js';
import { type Answer, exchange, type WireRequest } from './exchange.js';
import { isExpired, mayRenewEarly, type Renew, type Staleness } from './oauth/renewal.js';
import { withRetries } from './retry.js';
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

/** `asked` is the hop that the caller named, wherever that has been redirected since. */
export type Deliver = (hop: Hop, call: Call, asked: Hop) => Promise<Answer>;

/** Signs and sends one hop. Only a read is ever sent twice. */
export function createDeliver(dispatcherFor: DispatcherFor, renew: Renew, files: Files): Deliver {
  return async (hop, call, asked) => {
    const { connection, action, signer: first } = hop;
    const { auth } = connection;
    const unsigned = toWire(hop, call.signal, roomFor(asked, call, files));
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

function roomFor({ request, action }: Hop, call: Call, files: Files): Room {
  const asFile: Room['asFile'] = (head, bytes) => files.save(call, labelOf(request, head.headers), bytes);
  return { memory: call.memory, asFile: action.via === 'fetch' ? asFile : undefined, prefersFile: request.save };
}

function toWire(
  { request: { method, headers: own, body, upload, save }, url, action, connection }: Hop,
  signal: AbortSignal,
  room: Room,
): WireRequest {
  const asked: Record<string, string> = { 'user-agent': 'reacher', ...connection.headers, ...own };
  // The caller has no say in how the bytes travel.
  const { 'content-length': _length, connection: _connection, 'keep-alive': _alive, te: _te, ...headers } = asked;
  // A range of a packed body could not be unpacked, and so could not be scrubbed.
  const plain = method === 'HEAD' || save || headers.range || headers['accept-encoding'] === 'identity';
  headers['accept-encoding'] = plain ? 'identity' : ACCEPTED_CODINGS;
  const { writes, via } = action;
  // The github driver parses its replies, and has no use for part of one.
  const patience = via === 'fetch' ? (writes ? WRITE_PATIENCE : READ_PATIENCE) : undefined;
  const target = url.path + url.query;
  return { origin: url.origin, target, method, headers, body, upload, signal, writes, patience, room };
}
