import { setTimeout as sleep } from 'node:timers/promises';
import { parseCommands } from '../../core/browser/command.js';
import { ReacherError } from '../../core/errors.js';
import type { BrowserOutcome, SessionKey } from '../../core/ports/browser.js';
import { createPool, idOf, type PoolServices } from './pool.js';
import { createRelay, type RelayServices, type Request } from './relay.js';

const MAX_WAITING = 16;
const MAIL_MS = 100;
const WEIGH_MS = 250;
const TEND_MS = 1_000;

export type DispatchServices = PoolServices & RelayServices & { hasReplicas: boolean };

/** Takes each call to its session, here or on another replica, in the order of their arrival. */
export interface Dispatcher {
  run(request: Request, signal: AbortSignal): Promise<BrowserOutcome>;
  originOf(key: SessionKey): Promise<string | undefined>;
  close(): Promise<void>;
}

export function createDispatcher(services: DispatchServices): Dispatcher {
  const { currentAccess, log } = services;
  const pool = createPool(services);
  const relay = createRelay(services);
  const queues = new Map<string, { last: Promise<unknown>; length: number }>();
  const stopping = new AbortController();

  async function deliver(request: Request, signal: AbortSignal): Promise<BrowserOutcome> {
    const { key, command, approvals, deadline } = request;
    for (;;) {
      if (signal.aborted) throw new ReacherError('timeout', 'The call ended while it waited for the session');
      const access = await currentAccess(key.memberId);
      if (!access) throw new ReacherError('unauthenticated', 'This member has been disabled');
      const here = await pool.run(key, { commands: parseCommands(command), approvals, access, signal, deadline });
      const outcome = 'holder' in here ? await relay.send(here.holder, request, signal) : here;
      if (outcome) return outcome;
    }
  }

  async function run(request: Request, signal: AbortSignal): Promise<BrowserOutcome> {
    const id = idOf(request.key);
    const queue = queues.get(id) ?? { last: Promise.resolve(), length: 0 };
    if (queue.length >= MAX_WAITING)
      throw new ReacherError('busy', `${MAX_WAITING} calls already wait for this session`);
    const turn = queue.last.then(() => deliver(request, signal));
    queue.last = Promise.allSettled([turn]).then(() => --queue.length === 0 && queues.delete(id));
    queue.length++;
    queues.set(id, queue);
    return turn;
  }

  function runRelayed(request: Request): Promise<BrowserOutcome> {
    const left = request.deadline - Date.now();
    return run(request, left > 0 ? AbortSignal.timeout(left) : AbortSignal.abort());
  }

  /** Touches the store only while this process holds something, and says once that it is down. */
  async function every(ms: number, work: () => Promise<unknown>): Promise<void> {
    let failing = false;
    while (await sleep(ms, true, { signal: stopping.signal }).catch(() => false)) {
      if (pool.size() + relay.size() === 0) continue;
      try {
        await work();
        failing = false;
      } catch (err) {
        if (!failing) log.warn({ err }, 'browser sessions cannot reach the store');
        failing = true;
      }
    }
  }

  const loops = [
    services.hasReplicas ? every(MAIL_MS, () => relay.receive(runRelayed)) : undefined,
    every(WEIGH_MS, pool.shed),
    every(TEND_MS, () => Promise.all([pool.tend(), relay.renew()])),
  ];

  return {
    run,
    originOf: pool.originOf,
    async close() {
      stopping.abort();
      await Promise.all([...loops, pool.close()]);
      await relay.drained();
    },
  };
}
