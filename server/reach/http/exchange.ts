import { STATUS_CODES } from 'node:http';
import type { Dispatcher } from 'undici';
import { ReacherError } from '../../core/errors.js';
import type { HttpReply, HttpRequest } from '../../core/ports/http.js';
import { decompress, MAX_REPLY_BYTES, tooLarge } from './decompress.js';
import { nameFailure } from './failures.js';

export interface Exchange extends Omit<HttpRequest, 'url'> {
  origin: string;
  /** The path with its query. */
  target: string;
  signal: AbortSignal;
  /** Whether a failure after the request has left means that its outcome is unknown. */
  writes?: boolean;
}

export type Answer = Omit<HttpReply, 'url'>;

/** One request and its whole reply, decompressed. It fails only with a named error. */
export async function exchange(dispatcher: Dispatcher, request: Exchange): Promise<Answer> {
  const answer = await transfer(dispatcher, request);
  const codings = answer.headers['content-encoding'];
  if (!codings || answer.body.length === 0) return answer;
  const body = await decompress(answer.body, codings).catch((cause: unknown) => {
    throw nameFailure(cause, {
      origin: request.origin,
      status: answer.status,
      mayHaveWritten: Boolean(request.writes),
    });
  });
  return { ...answer, body };
}

/** undici's callbacks, unlike its `request`, cost no stream and tell whether the request has left. */
function transfer(dispatcher: Dispatcher, request: Exchange): Promise<Answer> {
  const { origin, target, method, headers, body, signal, writes = false } = request;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let running: Dispatcher.DispatchController | undefined;
    let head: Omit<Answer, 'body'> | undefined;

    function fail(cause: unknown): void {
      signal.removeEventListener('abort', onAbort);
      reject(nameFailure(cause, { origin, status: head?.status, mayHaveWritten: writes && running !== undefined }));
    }
    function onAbort(): void {
      fail(signal.reason);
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
        },
        onResponseData(controller, chunk) {
          size += chunk.length;
          if (size > MAX_REPLY_BYTES) controller.abort(tooLarge());
          else chunks.push(chunk);
        },
        onResponseEnd() {
          if (!head) return fail(new ReacherError('bad_reply', `${origin} sent no final status`));
          signal.removeEventListener('abort', onAbort);
          resolve({ ...head, body: Buffer.concat(chunks, size) });
        },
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
