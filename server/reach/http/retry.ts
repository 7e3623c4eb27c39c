import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import type { Answer } from './exchange.js';

const MAX_RETRIES = 2;
const MAX_WAIT_MS = 5_000;
const PAUSE_MS = 100;
/** A retry needs time to be answered in. */
const RESERVE_MS = 2_000;

/** Sends a read, and again after a dropped connection or a short Retry-After. Never give it a write. */
export async function withRetries(read: () => Promise<Answer>, { signal, deadline }: Call): Promise<Answer> {
  for (let retries = 0; ; retries++) {
    const mayWait = (ms: number): boolean =>
      retries < MAX_RETRIES && ms <= MAX_WAIT_MS && Date.now() + ms + RESERVE_MS < deadline;
    let wait = retries * PAUSE_MS;
    try {
      const answer = await read();
      wait = waitAskedFor(answer);
      if (!mayWait(wait)) return answer;
    } catch (error) {
      if (!(error instanceof ReacherError && error.code === 'connection_lost' && mayWait(wait))) throw error;
    }
    await sleep(wait, undefined, { signal }).catch(() => signal.throwIfAborted());
  }
}

/** Retry-After is in seconds or a date: RFC 9110, section 10.2.3. */
function waitAskedFor({ status, headers }: Answer): number {
  const after = status === 429 || status === 503 ? headers['retry-after']?.trim() : undefined;
  if (after && /^\d+(\.\d+)?$/.test(after)) return Number(after) * 1000;
  return after?.endsWith('GMT') ? Math.max(0, Date.parse(after) - Date.now()) : Number.POSITIVE_INFINITY;
}
