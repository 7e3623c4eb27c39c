import type { Access } from '../../core/access.js';
import { ReacherError } from '../../core/errors.js';
import type { BrowserOutcome, SessionKey, SessionRegistry } from '../../core/ports/browser.js';
import { type MemoryLimits, overweight, type Weight } from './chromium/memory.js';
import { installAgentBrowser } from './chromium/programs.js';
import type { Source } from './launch.js';
import { webOrigin } from './origin.js';
import { failedWith, failureOf, pageGone } from './outcome.js';
import { type Batch, type Session, type SessionServices, startSession } from './session.js';

/** A full server ends a browser that has rested for this part of the idle time, to make room for another. */
const YIELDS_AFTER = 1 / 3;

export interface PoolServices extends SessionServices {
  registry: SessionRegistry;
  /** Throws when the member has no browser to use. */
  sourceFor(access: Access): Source;
  /** Where agent-browser's binary is put. */
  programDir: string;
  maxSessions: number;
  memory: MemoryLimits;
  maxPerMember: number;
  idleMs: number;
}

/** The sessions that this process holds. */
export interface Pool {
  /** Runs a batch here, or names the process that holds its session. One batch at a time for each key. */
  run(key: SessionKey, batch: Batch): Promise<BrowserOutcome | { holder: string }>;
  /** The site that a session was last on, wherever it is held. */
  originOf(key: SessionKey): Promise<string | undefined>;
  /** Renews the holds, applies changed rules, and ends the sessions that are idle or whose member is gone. */
  tend(): Promise<void>;
  /** Ends the browsers that take too much memory. */
  shed(): Promise<void>;
  size(): number;
  close(): Promise<void>;
}

interface Held {
  key: SessionKey;
  session: Session;
  origin?: string;
  /** Undefined while a batch runs. */
  idleSince?: number;
  ending?: Promise<void>;
}

export const idOf = ({ memberId, name }: SessionKey): string => `${memberId}/${name}`;

export function createPool(services: PoolServices): Pool {
  const { registry, log, currentAccess, maxSessions, maxPerMember, idleMs } = services;
  const held = new Map<string, Held>();
  let binary: Promise<string> | undefined;
  let closed = false;

  /** The next command is told the reason. There is none where the call that ends the session reports that itself. */
  function end(entry: Held, reason?: string, first?: () => Promise<unknown>): Promise<void> {
    entry.ending ??= Promise.resolve().then(async () => {
      await first?.();
      await entry.session.end(reason ?? 'it was closed');
      await registry.release(entry.key, reason).catch((err) => log.warn({ err }, 'a browser session was not released'));
      held.delete(idOf(entry.key));
    });
    return entry.ending;
  }

  const retire = (entry: Held, reason: string): Promise<void> => end(entry, reason, entry.session.save);
  const restOf = ({ idleSince = Date.now() }: Held): number => Date.now() - idleSince;

  async function shed(entries = [...held.values()]): Promise<void> {
    const weights = new Map<Held, Weight>();
    const weighing = entries.map(async (entry) => {
      const weight = await entry.session.weigh();
      if (weight && !entry.ending) weights.set(entry, weight);
    });
    await Promise.all(weighing);
    await Promise.all([...overweight(weights, services.memory)].map(([entry, reason]) => end(entry, reason)));
  }

  async function start(key: SessionKey, access: Access): Promise<Held> {
    const source = services.sourceFor(access);
    binary ??= installAgentBrowser(services.programDir).catch((error: unknown) => {
      binary = undefined;
      throw error;
    });
    const path = await binary;
    const [longest] = [...held.values()].sort((a, b) => restOf(b) - restOf(a));
    if (longest && held.size >= maxSessions && restOf(longest) > idleMs * YIELDS_AFTER) {
      await retire(longest, 'it was idle, and the server needed room for another browser');
    }
    if (closed) throw new ReacherError('unavailable', 'The server is stopping');
    if (held.size >= maxSessions) {
      throw new ReacherError('busy', `This server is running its limit of ${maxSessions} browsers`, {
        hint: 'Close a session of yours, or try again later. An admin can add memory, or raise BROWSER_MAX_SESSIONS.',
      });
    }
    const entry: Held = { key, session: startSession(services, key, access, source, path) };
    held.set(idOf(key), entry);
    entry.session.ended.addEventListener('abort', () => {
      if (entry.idleSince !== undefined) void end(entry, 'the browser crashed');
    });
    return entry;
  }

  async function use(entry: Held, batch: Batch): Promise<BrowserOutcome> {
    const commands = batch.commands.filter(({ verb }) => verb !== 'close');
    entry.idleSince = undefined;
    try {
      const outcome = await entry.session.run({ ...batch, commands });
      const closes = commands.length < batch.commands.length;
      if (closes && commands.length > 0 && entry.session.isDownloading()) {
        const hint = 'Wait for its file, or send close by itself to abandon it.';
        outcome.failure ??= { code: 'busy', message: 'The session was not closed: a download is still running', hint };
      }
      if (closes && !outcome.failure) {
        await entry.session.end('it was closed');
        await services.signIns.forget(entry.key);
        return { ...outcome, stdout: `${outcome.stdout}\nClosed`.trimStart(), url: undefined };
      }
      await shed([entry]);
      if (entry.session.ended.aborted)
        return { ...outcome, failure: outcome.failure ?? failureOf(entry.session.ended.reason) };
      const origin = webOrigin(outcome.url);
      if (origin && origin !== entry.origin) {
        entry.origin = origin;
        await registry.setOrigin(entry.key, origin).catch((err) => log.warn({ err }, "a session's site was not saved"));
      }
      return outcome;
    } finally {
      entry.idleSince = Date.now();
      if (entry.session.ended.aborted) await end(entry);
    }
  }

  async function run(key: SessionKey, batch: Batch): Promise<BrowserOutcome | { holder: string }> {
    const entry = held.get(idOf(key));
    // A reset of the member's account releases the session, and its new holder must not get this signed-in browser.
    if (entry && (await registry.renew([key])).length === 0) void end(entry, 'it was taken from this server');
    if (entry && !entry.ending) return use(entry, batch);
    await entry?.ending;

    const [first] = batch.commands;
    const claim = await registry.claim(key, first?.verb === 'close' ? Number.POSITIVE_INFINITY : maxPerMember);
    if (claim.kind === 'held') return claim;
    if (claim.kind === 'full') {
      throw new ReacherError('busy', `You have your limit of ${maxPerMember} browser sessions open`, {
        hint: `Use or close one of them: ${claim.open.join(', ')}.`,
      });
    }
    if (first?.verb === 'close' || (claim.lost && !first?.url)) {
      if (first?.verb === 'close') await services.signIns.forget(key);
      await registry.release(key);
      return claim.lost && first?.verb !== 'close'
        ? failedWith(pageGone(claim.lost))
        : { stdout: 'Closed', notes: [], refused: [] };
    }
    const started = await start(key, batch.access).catch(async (error: unknown) => {
      await registry.release(key, claim.lost);
      throw error;
    });
    const outcome = await use(started, batch);
    if (claim.lost) outcome.notes.unshift(`This is a new browser. ${pageGone(claim.lost).message}`);
    return outcome;
  }

  async function tend(): Promise<void> {
    const entries = [...held.values()];
    for (const entry of entries) {
      if (restOf(entry) > idleMs) void retire(entry, `it was idle for ${idleMs / 1000} s`);
    }
    try {
      const ours = new Set((await registry.renew(entries.map(({ key }) => key))).map(idOf));
      for (const entry of entries) {
        const access = await currentAccess(entry.key.memberId);
        if (!access) void end(entry, 'its member was disabled');
        else if (access.pause) void end(entry, 'Reacher was paused');
        else if (!ours.has(idOf(entry.key))) void end(entry, 'it was taken from this server');
        entry.session.enforce(access);
      }
    } catch (error) {
      for (const { session } of entries) session.enforce(undefined);
      throw error;
    }
  }

  return {
    run,
    tend,
    shed,
    size: () => held.size,
    async originOf(key) {
      const entry = held.get(idOf(key));
      return entry && !entry.ending ? entry.origin : ((await registry.find(key))?.origin ?? undefined);
    },
    async close() {
      closed = true;
      await Promise.all([...held.values()].map((entry) => retire(entry, 'the server was restarted')));
    },
  };
}
