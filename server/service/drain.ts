import { once } from 'node:events';
import type { Server, ServerResponse } from 'node:http';
import { Server as Listener, type Socket } from 'node:net';

/** The longest that a call takes. */
const LIMIT_MS = 50_000;
/** Time for a request that is on its way over a kept connection: a balancer does not send a POST twice. */
const IDLE_MS = 200;

/** Returns a function that takes no more connections, and resolves once the requests under way are answered. */
export function drainerOf(server: Server): () => Promise<void> {
  // By socket, since a set that changed with each request would keep them all from V8's quick collections.
  const answering = new Map<Socket, ServerResponse | undefined>();
  let draining = false;

  function makeLast(response: ServerResponse | undefined): void {
    if (response && !response.headersSent) response.setHeader('connection', 'close');
  }

  server.on('connection', (socket: Socket) => socket.on('close', () => answering.delete(socket)));
  server.prependListener('request', ({ socket }, response) => {
    if (draining) return makeLast(response);
    answering.set(socket, response);
    response.on('finish', () => answering.get(socket) === response && answering.set(socket, undefined));
  });

  return async () => {
    draining = true;
    for (const response of answering.values()) makeLast(response);
    const closed = once(server, 'close');
    // The HTTP server's own `close` would also drop idle connections at once.
    Listener.prototype.close.call(server);
    const idle = setInterval(() => server.closeIdleConnections(), IDLE_MS);
    const limit = setTimeout(() => server.closeAllConnections(), LIMIT_MS);
    await closed;
    clearInterval(idle);
    clearTimeout(limit);
  };
}
