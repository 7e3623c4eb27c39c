import { once } from 'node:events';
import { WebSocket } from 'undici';
import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';

const messageSchema = z.object({
  id: z.number().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
  method: z.string().default(''),
  params: z.unknown().optional(),
  sessionId: z.string().optional(),
});
export type DevToolsMessage = z.infer<typeof messageSchema>;

const worldSchema = z.object({ executionContextId: z.number() });
const remoteSchema = z.object({ objectId: z.string().optional(), value: z.unknown().optional() });

/** Our own line to the browser (the Chrome DevTools Protocol), for what agent-browser cannot tell or must not see. */
export interface DevTools {
  send(method: string, params?: object, sessionId?: string): Promise<unknown>;
  /** Returns the id of a new protocol session on a tab or frame. */
  attach(targetId: string): Promise<string>;
  /** Evaluates in a world of our own, whose globals the page's scripts cannot change. */
  evaluate(expression: string, frameId: string, sessionId?: string): Promise<z.infer<typeof remoteSchema>>;
  listen(listener: (event: DevToolsMessage) => void): void;
}

/** The connection ends when `signal` aborts, and whatever still waits then fails with its reason. */
export async function connectDevTools(url: string, signal: AbortSignal, onLost: () => void): Promise<DevTools> {
  const socket = new WebSocket(url);
  const waiting = new Map<number, { resolve(result: unknown): void; reject(reason: unknown): void }>();
  const listeners: ((event: DevToolsMessage) => void)[] = [];
  let lastId = 0;

  socket.addEventListener('close', onLost);
  socket.addEventListener('message', ({ data }) => {
    const message = messageSchema.parse(JSON.parse(String(data)));
    if (message.id === undefined) {
      for (const listener of listeners) listener(message);
      return;
    }
    const waiter = waiting.get(message.id);
    waiting.delete(message.id);
    if (message.error) waiter?.reject(new ReacherError('command_failed', message.error.message));
    else waiter?.resolve(message.result);
  });
  signal.addEventListener('abort', () => {
    for (const { reject } of waiting.values()) reject(signal.reason);
    socket.close();
  });
  await once(socket, 'open', { signal });

  const send: DevTools['send'] = (method, params, sessionId) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      waiting.set(++lastId, { resolve, reject });
      socket.send(JSON.stringify({ id: lastId, method, params, sessionId }));
    });

  return {
    send,
    async attach(targetId) {
      const attached = await send('Target.attachToTarget', { targetId, flatten: true });
      return z.object({ sessionId: z.string() }).parse(attached).sessionId;
    },
    async evaluate(expression, frameId, sessionId) {
      const world = await send('Page.createIsolatedWorld', { frameId, worldName: 'reacher' }, sessionId);
      const contextId = worldSchema.parse(world).executionContextId;
      const evaluated = await send('Runtime.evaluate', { expression, contextId }, sessionId);
      return z.object({ result: remoteSchema }).parse(evaluated).result;
    },
    listen: (listener) => void listeners.push(listener),
  };
}
