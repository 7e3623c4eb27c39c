import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { ReacherError } from '../../core/errors.js';

/**
 * OpenSSH 9.8 and later add five seconds to a source address's penalty for each refused login, let it run down with
 * the clock, and turn the address away once it passes fifteen. All members share our address.
 */
const PENALTY_MS = 5_000;
/** Two refusals in a row pass at once, and the penalty never passes twelve seconds. */
const ROOM_MS = 7_000;
const POLL_MS = 50;
const REMEMBERED = 10_000;

/** A refusal after which other keys remain to be offered. It adds to the penalty, but is never shown to a caller. */
export class CutShort extends Error {}

/** Makes an attempt to log in, unless one more refusal could lock everyone out of that server. */
export type Sparing = <T>(server: string, login: string, attempt: () => Promise<T>) => Promise<T>;

export function createSparing(): Sparing {
  const penaltyEnds = new LRUCache<string, number>({ max: REMEMBERED });
  const lastAnswers = new LRUCache<string, ReacherError | 'accepted'>({ max: REMEMBERED });
  const waiting = new Set<string>();
  const penaltyOn = (server: string): number => Math.max(0, (penaltyEnds.get(server) ?? 0) - Date.now());
  const charge = (server: string, ms: number): unknown => penaltyEnds.set(server, Date.now() + penaltyOn(server) + ms);

  /** The key may have been installed since, so one call waits to ask again. Others meanwhile get the last answer. */
  async function waitForRoom(key: string): Promise<void> {
    const last = lastAnswers.get(key);
    if (last instanceof ReacherError && waiting.has(key)) throw withPenalty(last);
    waiting.add(key);
    await sleep(POLL_MS);
    waiting.delete(key);
  }

  return async (server, login, attempt) => {
    const key = `${server} ${login}`;
    while (lastAnswers.get(key) !== 'accepted' && penaltyOn(server) > ROOM_MS) await waitForRoom(key);
    // A login that is in doubt is charged ahead, so that several at once cannot pass the limit together.
    const ahead = lastAnswers.get(key) === 'accepted' ? 0 : PENALTY_MS;
    charge(server, ahead);
    try {
      const result = await attempt();
      lastAnswers.set(key, 'accepted');
      charge(server, -ahead);
      return result;
    } catch (error) {
      // A bastion's refusal has been charged to the bastion.
      const isRefusal = error instanceof ReacherError && error.code === 'login_failed' && !error.fields?.hop;
      if (isRefusal) lastAnswers.set(key, error);
      charge(server, (isRefusal || error instanceof CutShort ? PENALTY_MS : 0) - ahead);
      throw isRefusal && penaltyOn(server) > ROOM_MS ? withPenalty(error) : error;
    }
  };
}

function withPenalty({ code, message, hint, fields }: ReacherError): ReacherError {
  const penalty =
    'Reacher now asks this server only once in five seconds, since OpenSSH penalises refused logins ' +
    '(PerSourcePenalties) by locking out every member.';
  return new ReacherError(code, message, { hint: `${penalty} ${hint}`, fields });
}
