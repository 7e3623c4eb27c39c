import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { deserialize, serialize } from 'node:v8';
import { ReacherError } from '../../core/errors.js';
import type { BrowserOutcome, RelayedCall, RelayQueue, SessionKey, SessionRegistry } from '../../core/ports/browser.js';
import type { Log, Vault } from '../../core/services.js';
import type { Approval } from './gate.js';
import { failedWith, pageGone } from './outcome.js';

const POLL_MS = 50;

/** A call that the pipeline has judged and recorded. */
export interface Request {
  key: SessionKey;
  command: string;
  approvals: Approval[];
  /** In `Date.now()` time. */
  deadline: number;
}

/** Carries a call to the replica that holds its session. Both ways it is sealed, and bound to its id and member. */
export interface Relay {
  /** Undefined when the holder let go of the session before it took the call, which therefore never ran. */
  send(holder: string, request: Request, signal: AbortSignal): Promise<BrowserOutcome | undefined>;
  /** Starts on the calls that wait for this process. */
  receive(run: (request: Request) => Promise<BrowserOutcome>): Promise<void>;
  /** Shows the senders of those calls that this process is alive. */
  renew(): Promise<void>;
  size(): number;
  drained(): Promise<unknown>;
}

export interface RelayServices {
  queue: RelayQueue;
  registry: SessionRegistry;
  vault: Vault;
  log: Log;
}

export function createRelay({ queue, registry, vault, log }: RelayServices): Relay {
  const answering = new Map<string, Promise<void>>();
  const binding = (part: 'request' | 'reply', id: string, memberId: string): string[] => [
    'browser',
    part,
    id,
    memberId,
  ];

  async function answer(relayed: RelayedCall, run: (request: Request) => Promise<BrowserOutcome>): Promise<void> {
    const { id, memberId } = relayed;
    const request: Request = deserialize(vault.open(relayed.request, binding('request', id, memberId)));
    const outcome = await run(request).catch((err: unknown) => {
      if (err instanceof ReacherError) return failedWith(err);
      log.error({ err }, 'a relayed browser call crashed');
      return failedWith(new ReacherError('internal', 'Internal error on the server that holds the session'));
    });
    await queue.answer(id, vault.seal(serialize(outcome), binding('reply', id, memberId)));
  }

  return {
    async send(holder, request, signal) {
      const { key } = request;
      const [id, memberId] = [randomUUID(), key.memberId];
      const sealed = vault.seal(serialize(request), binding('request', id, memberId));
      await queue.post(holder, { id, memberId, request: sealed });
      try {
        for (;;) {
          await sleep(POLL_MS, undefined, { signal });
          const state = await queue.check(id);
          if (typeof state !== 'string') return deserialize(vault.open(state, binding('reply', id, memberId)));
          if (state === 'taken' || (state === 'waiting' && (await registry.find(key))?.holder === holder)) continue;
          if (state === 'waiting' && (await queue.withdraw(id))) return undefined;
          throw pageGone('the server that held it stopped during this call, whose outcome is unknown');
        }
      } finally {
        await queue.withdraw(id).catch((err: unknown) => log.warn({ err }, 'a relayed call was left to expire'));
      }
    },
    async receive(run) {
      for (const relayed of await queue.take()) {
        const work = answer(relayed, run)
          .catch((err: unknown) => log.warn({ err }, 'a relayed browser call was not answered'))
          .finally(() => answering.delete(relayed.id));
        answering.set(relayed.id, work);
      }
    },
    renew: () => queue.renew([...answering.keys()]),
    size: () => answering.size,
    drained: () => Promise.all(answering.values()),
  };
}
