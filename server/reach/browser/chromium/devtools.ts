import { z } from 'zod';
import { ReacherError } from '../../../core/errors.js';
import type { Line } from './line.js';

/** agent-browser counts its requests up from 1, so ours start far above. An id is a 32-bit integer. */
const FIRST_ID = 2 ** 30;

const messageSchema = z.object({
  id: z.number().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
  method: z.string().default(''),
  params: z.unknown().optional(),
  sessionId: z.string().optional(),
});
export type DevToolsMessage = z.infer<typeof messageSchema>;
type Listener = (message: DevToolsMessage) => void;

const sessionSchema = z.object({ sessionId: z.string() });
const worldSchema = z.object({ executionContextId: z.number() });
const remoteSchema = z.object({ objectId: z.string().optional(), value: z.unknown().optional() });

/**
 * The one connection to the browser (the Chrome DevTools Protocol). agent-browser borrows it, and we use protocol
 * sessions of our own on it, for what agent-browser cannot tell or must not see.
 */
export interface DevTools {
  /** Without a session, it goes to the browser itself. */
  send(method: string, params?: object, sessionId?: string): Promise<unknown>;
  /** Returns the id of a new protocol session on a tab or frame. */
  attach(targetId: string): Promise<string>;
  detach(sessionId: string): void;
  /** The id of a world of our own in a frame, whose globals the page's scripts cannot change. */
  world(frameId: string, sessionId?: string): Promise<number>;
  /** Evaluates in that world. */
  evaluate(expression: string, frameId: string, sessionId?: string): Promise<z.infer<typeof remoteSchema>>;
  /** Hears every event, and each request that agent-browser makes, until the returned function is called. */
  listen(listener: Listener): () => void;
  /** Lets agent-browser speak as if it were alone on the connection. */
  lend(guest: Line): void;
}

/** The connection ends when `signal` aborts, and whatever still waits then fails with its reason. */
export async function connectDevTools(line: Line, signal: AbortSignal, onLost: () => void): Promise<DevTools> {
  const waiting = new Map<number, { resolve(result: unknown): void; reject(reason: unknown): void }>();
  const listeners = new Set<Listener>();
  const ourSessions = new Set<string | undefined>();
  /** The session of each request that has no answer yet, ours and agent-browser's. */
  const unanswered = new Map<number, string | undefined>();
  let lastId = FIRST_ID;
  let guest: Line | undefined;

  function tell(message: DevToolsMessage): void {
    for (const listener of listeners) listener(message);
  }

  function receive(text: string): void {
    const message = messageSchema.parse(JSON.parse(text));
    const { id, method, params, sessionId, error, result } = message;
    const isOurs = id === undefined ? ourSessions.has(sessionId) : id > FIRST_ID;
    if (!isOurs) guest?.send(text);
    if (isOurs && method === 'Target.attachedToTarget') ourSessions.add(sessionSchema.parse(params).sessionId);
    if (isOurs && method === 'Target.detachedFromTarget') ourSessions.delete(sessionSchema.parse(params).sessionId);
    if (id === undefined) tell(message);
    else if (error) waiting.get(id)?.reject(new ReacherError('command_failed', `The browser says: ${error.message}`));
    else waiting.get(id)?.resolve(result);
    if (id !== undefined) for (const open of [waiting, unanswered]) open.delete(id);
    if (method === 'Target.detachedFromTarget') failRequestsOf(sessionSchema.parse(params).sessionId);
  }

  /** Chromium never answers what a tab was asked before it closed, and agent-browser would wait 30 s for that. */
  function failRequestsOf(sessionId: string): void {
    const error = { code: -32001, message: 'Session with given id not found.' };
    for (const [id, its] of unanswered) if (its === sessionId) receive(JSON.stringify({ id, sessionId, error }));
  }

  const request: DevTools['send'] = (method, params, sessionId) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      waiting.set(++lastId, { resolve, reject });
      unanswered.set(lastId, sessionId);
      line.send(JSON.stringify({ id: lastId, method, params, sessionId }));
    });

  /** A message that we cannot read ends this browser. Thrown from a stream's event, it would end the server. */
  const guarded = (handle: (text: string) => void) => (text: string) => {
    try {
      handle(text);
    } catch {
      onLost();
    }
  };

  line.listen(guarded(receive), onLost);
  signal.addEventListener('abort', () => {
    for (const { reject } of waiting.values()) reject(signal.reason);
    line.close();
    guest?.close();
  });
  const browser = sessionSchema.parse(await request('Target.attachToBrowserTarget')).sessionId;
  ourSessions.add(browser);

  async function world(frameId: string, sessionId?: string): Promise<number> {
    const made = await request('Page.createIsolatedWorld', { frameId, worldName: 'reacher' }, sessionId);
    return worldSchema.parse(made).executionContextId;
  }

  return {
    world,
    send: (method, params, sessionId = browser) => request(method, params, sessionId),
    async attach(targetId) {
      return sessionSchema.parse(await request('Target.attachToTarget', { targetId, flatten: true }, browser))
        .sessionId;
    },
    // A session whose target has gone is detached already.
    detach: (sessionId) => void request('Target.detachFromTarget', { sessionId }, browser).catch(() => undefined),
    async evaluate(expression, frameId, sessionId) {
      const contextId = await world(frameId, sessionId);
      const evaluated = await request('Runtime.evaluate', { expression, contextId, awaitPromise: true }, sessionId);
      return z.object({ result: remoteSchema }).parse(evaluated).result;
    },
    listen(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    lend(borrower) {
      guest = borrower;
      const pass = (text: string): void => {
        const message = messageSchema.parse(JSON.parse(text));
        if (message.id !== undefined) unanswered.set(message.id, message.sessionId);
        tell(message);
        line.send(text);
      };
      borrower.listen(guarded(pass), onLost);
    },
  };
}
