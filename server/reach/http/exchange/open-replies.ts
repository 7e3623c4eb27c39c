import { mediaTypeOf } from '../../../core/formats/media-type.js';
import type { HttpReply } from '../../../core/ports/http.js';

/** How long a stream is listened to. */
export interface Patience {
  quietMs: number;
  /** Heartbeats would keep a stream from ever falling quiet. Without it, the call's deadline is the limit. */
  totalMs?: number;
}

export const READ_PATIENCE: Patience = { quietMs: 2_000, totalMs: 15_000 };
/** Hanging up may cancel the work that a write's stream reports on. */
export const WRITE_PATIENCE: Patience = { quietMs: 20_000 };

const STREAM_TYPE =
  /^text\/event-stream$|ndjson$|jsonl(?:ines)?$|json-seq$|stream\+json$|x-mixed-replace$|docker\..*-stream$/;
/** Kubernetes, Docker and CouchDB stream under an ordinary type when they are asked to. */
const ASKS_FOR_STREAM = /[?&](?:(?:watch|follow|stream)=(?:true|1)|feed=continuous)(?:&|$)/i;
const MAX_WORD_BYTES = 16_384;

export function isStream(target: string, headers: HttpReply['headers']): boolean {
  if ('content-length' in headers) return false;
  return STREAM_TYPE.test(mediaTypeOf(headers['content-type'])) || ASKS_FOR_STREAM.test(target);
}

/** Calls `giveUp`, with the reason, once patience has run out. */
export function watchStream(
  { quietMs, totalMs }: Patience,
  giveUp: (why: string) => void,
): { heard(): void; stop(): void } {
  const after = (ms: number, what: string): NodeJS.Timeout =>
    setTimeout(giveUp, ms, `The stream ${what} ${ms / 1000} s, so Reacher hung up. This is what had arrived`);
  const quiet = after(quietMs, 'stayed open and was quiet for');
  const total = totalMs === undefined ? undefined : after(totalMs, 'was still open after');
  return {
    heard: () => void quiet.refresh(),
    stop() {
      clearTimeout(quiet);
      clearTimeout(total);
    },
  };
}

/** A stream was never going to end, but any other reply that is cut short has failed. */
export function cutAtDeadline(wasStream: boolean, writes: boolean): Pick<HttpReply, 'incomplete' | 'failure'> {
  const incomplete = "The reply had not ended by the call's deadline. This is what had arrived";
  if (wasStream) return { incomplete };
  const hint = writes
    ? 'The API has answered and only the end of its body is lost: do not repeat a write for it.'
    : 'Ask for less: a smaller page, a filter or a Range header.';
  return { incomplete, failure: { code: 'timeout', error: 'The reply did not end in time', hint } };
}

/** A cut may fall inside a secret, whose first half no scrubber would know. */
export function withoutLastWord(body: Buffer): Buffer {
  const tail = body.toString('latin1', Math.max(0, body.length - MAX_WORD_BYTES));
  let end = tail.length;
  while (end > 0 && !/[\t\n\r "<>[\]{}]/.test(tail.charAt(end - 1))) end--;
  return body.subarray(0, body.length - tail.length + end);
}
