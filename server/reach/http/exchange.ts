import { STATUS_CODES } from 'node:http';
import type { Dispatcher } from 'undici';
import { ReacherError } from '../../core/errors.js';
import type { HttpReply, HttpRequest } from '../../core/ports/http.js';
import { decompress, MAX_REPLY_BYTES, tooLarge } from './decompress.js';
import { isTimeout, nameFailure } from './failures.js';
import { cutAtDeadline, isStream, type Patience, watchStream, withoutLastWord } from './open-replies.js';

export interface Exchange extends Omit<HttpRequest, 'url'> {
  origin: string;
  /** The path with its query. */
  target: string;
  signal: AbortSignal;
  /** Whether a failure after the request has left means that its outcome is unknown. */
  writes?: boolean;
  /** With it, a reply that does not end is returned as far as it came. Without it, that is a failure. */
  patience?: Patience;
}

export type Answer = Omit<HttpReply, 'url'>;

/** One request and its whole reply, decompressed. It fails only with a named error. */
export async function exchange(dispatcher: Dispatcher, request: Exchange): Promise<Answer> {
  const answer = await transfer(dispatcher, request);
  const codings = answer.body.length > 0 && answer.headers['content-encoding'];
  if (!codings && !answer.incomplete) return answer;
  try {
    const body = codings ? await decompress(answer.body, codings, Boolean(answer.incomplete)) : answer.body;
    return { ...answer, body: answer.incomplete ? withoutLastWord(body) : body };
  } catch (cause) {
    throw nameFailure(cause, {
      origin: request.origin,
      status: answer.status,
      mayHaveWritten: Boolean(request.writes),
    });
  }
}

/** undici's callbacks, unlike its `request`, cost no stream and tell whether the request has left. */
function transfer(dispatcher: Dispatcher, request: Exchange): Promise<Answer> {
  const { origin, target, method, headers, body, signal, writes = false, patience } = request;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let running: Dispatcher.DispatchController | undefined;
    let head: Omit<Answer, 'body'> | undefined;
    let stream: ReturnType<typeof watchStream> | undefined;

    function stopWaiting(): void {
      signal.removeEventListener('abort', onAbort);
      stream?.stop();
    }
    function finish(ending?: Pick<Answer, 'incomplete' | 'failure'>): void {
      stopWaiting();
      if (head) resolve({ ...head, ...ending, body: Buffer.concat(chunks.splice(0)) });
      else fail(new ReacherError('bad_reply', `${origin} sent no final status`));
      if (ending) running?.abort(new Error('The rest of the reply is not waited for'));
    }
    function fail(cause: unknown): void {
      stopWaiting();
      reject(nameFailure(cause, { origin, status: head?.status, mayHaveWritten: writes && running !== undefined }));
    }
    function onAbort(): void {
      if (patience && size > 0 && isTimeout(signal.reason)) finish(cutAtDeadline(stream !== undefined, writes));
      else fail(signal.reason);
      running?.abort(signal.reason);
    }
    if (signal.aborted) return onAbort();
    signal.addEventListener('abort', onAbort);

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
          if (hasBody && Number(received['content-length']) > MAX_REPLY_BYTES) controller.abort(tooLarge());
          else if (patience && isStream(target, head.headers)) {
            stream = watchStream(patience, (incomplete) => finish({ incomplete }));
          }
        },
        onResponseData(controller, chunk) {
          stream?.heard();
          size += chunk.length;
          if (size > MAX_REPLY_BYTES) controller.abort(tooLarge());
          else chunks.push(chunk);
        },
        onResponseEnd: () => finish(),
        onResponseError: (_controller, cause) => fail(cause),
      },
    );
  });
}

function joined(headers: Record<string, string | string[] | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value = '']) => [name, Array.isArray(value) ? value.join(', ') : value]),
  );
}
