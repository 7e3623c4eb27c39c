import { STATUS_CODES } from 'node:http';
import { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { ReacherError } from '../../core/errors.js';
import type { HttpReply } from '../../core/ports/http.js';
import { decompress } from './exchange/decompress.js';
import { asNamedError, isTimeout, nameFailure } from './exchange/failures.js';
import { type Intake, type Room, startIntake } from './exchange/intake.js';
import { cutAtDeadline, isStream, type Patience, watchStream, withoutLastWord } from './exchange/open-replies.js';
import type { Sendable } from './upload.js';

/** These describe the bytes as they travelled, and would be untrue beside the unpacked body. */
const OF_PACKED_BYTES = [
  'content-encoding',
  'content-length',
  'content-md5',
  'content-digest',
  'repr-digest',
  'digest',
];

/** A request as it goes onto the socket. */
export interface WireRequest extends Omit<Sendable, 'url'> {
  origin: string;
  /** The path with its query. */
  target: string;
  signal: AbortSignal;
  /** Whether a failure after the request has left means that its outcome is unknown. */
  writes?: boolean;
  /** With it, a reply that does not end is returned as far as it came. Without it, that is a failure. */
  patience?: Patience;
  /** Without it, a reply of up to 25 MB is held whatever the memory budget says. */
  room?: Room;
}

export type Answer = Omit<HttpReply, 'url'>;

/** One request and its whole reply, decompressed. It fails only with a named error. */
export async function exchange(dispatcher: Dispatcher, request: WireRequest): Promise<Answer> {
  const answer = await transfer(dispatcher, request);
  const codings = answer.body.length > 0 && answer.headers['content-encoding'];
  const plain = codings ? await unpacked(answer, codings, request) : answer;
  return plain.incomplete ? { ...plain, body: withoutLastWord(plain.body) } : plain;
}

async function unpacked(answer: Answer, codings: string, { origin, writes, room }: WireRequest): Promise<Answer> {
  const body = await decompress(answer.body, codings, Boolean(answer.incomplete), room?.memory).catch(
    (cause: unknown) => {
      throw nameFailure(cause, { origin, status: answer.status, mayHaveWritten: Boolean(writes) });
    },
  );
  const headers = { ...answer.headers };
  for (const name of OF_PACKED_BYTES) delete headers[name];
  return { ...answer, headers, body };
}

/** undici's callbacks, unlike its `request`, cost no stream and tell whether the request has left. */
function transfer(dispatcher: Dispatcher, request: WireRequest): Promise<Answer> {
  const { origin, target, method, upload, signal, writes = false, patience, room } = request;
  return new Promise((resolve, reject) => {
    let running: Dispatcher.DispatchController | undefined;
    let head: Omit<Answer, 'body'> | undefined;
    let intake: Intake | undefined;
    let stream: ReturnType<typeof watchStream> | undefined;
    let sent = 0;
    let isOver = false;

    async function* counted(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
      for await (const piece of pieces) {
        yield piece;
        sent += piece.length;
      }
    }
    function stopWaiting(): void {
      isOver = true;
      signal.removeEventListener('abort', onAbort);
      stream?.stop();
    }
    function finish(ending?: Pick<Answer, 'incomplete' | 'failure'>): void {
      const answered = head;
      stopWaiting();
      if (answered && intake) intake.end().then((received) => resolve({ ...answered, ...ending, ...received }), report);
      else report(new ReacherError('bad_reply', `${origin} sent no final status`));
      if (ending) running?.abort(new Error('The rest of the reply is not waited for'));
    }
    function fail(cause: unknown): void {
      if (isOver) return;
      stopWaiting();
      if (intake) void intake.abandon(asNamedError(cause, origin)).then(report);
      else report(cause);
    }
    function report(cause: unknown): void {
      const error = nameFailure(cause, {
        origin,
        status: head?.status,
        mayHaveWritten: writes && running !== undefined,
      });
      if (upload && !head) Object.assign(error.fields, { bytes_sent: sent, size: upload.size });
      reject(error);
    }
    function onAbort(): void {
      const hasPart = patience && intake?.isHeld() && intake.size() > 0 && !room?.prefersFile;
      if (hasPart && isTimeout(signal.reason)) finish(cutAtDeadline(stream !== undefined, writes));
      else fail(signal.reason);
      running?.abort(signal.reason);
    }
    if (signal.aborted) return onAbort();
    signal.addEventListener('abort', onAbort);

    const body = upload ? Readable.from(counted(upload.open()), { objectMode: false }) : request.body;
    const headers = upload ? { ...request.headers, 'content-length': String(upload.size) } : request.headers;
    dispatcher.dispatch(
      { origin, path: target, method, headers, body },
      {
        onRequestStart(controller) {
          running = controller;
          if (signal.aborted) controller.abort(signal.reason);
        },
        onResponseStart(controller, status, received, statusText) {
          if (status < 200) return;
          head = { status, statusText: statusText || (STATUS_CODES[status] ?? ''), headers: joined(received) };
          const hasBody = method !== 'HEAD' && status !== 304;
          intake = startIntake(head, hasBody ? Number(received['content-length']) : 0, controller, room);
          if (patience && isStream(target, head.headers)) {
            // A stream that we have paused only seems quiet.
            stream = watchStream(patience, (incomplete) => intake?.isHeld() && finish({ incomplete }));
          }
        },
        onResponseData(_controller, chunk) {
          stream?.heard();
          intake?.add(chunk);
        },
        onResponseEnd: () => finish(),
        onResponseError: (_controller, cause) => fail(cause),
      },
    );
  });
}

function joined(headers: Record<string, string | string[] | undefined>): Record<string, string> {
  const all = Object.fromEntries(
    Object.entries(headers).map(([name, value = '']) => [name, Array.isArray(value) ? value.join(', ') : value]),
  );
  // Some servers name a coding that changes nothing, which must not keep a large reply from becoming a file.
  const coding = all['content-encoding'];
  if (coding && /^(?:identity|none)$/i.test(coding)) delete all['content-encoding'];
  return all;
}
