import { once } from 'node:events';
import type { Server, ServerResponse } from 'node:http';
import { Server as Listener } from 'node:net';

/** The longest that a call takes. */
const LIMIT_MS = 50_000;
/** Time for a request that is on its way over a kept connection: a balancer does not send a POST twice. */
const IDLE_MS = 200;

/** Returns a function that takes no more connections, and resolves once the requests under way are answered. */
export function drainerOf(server: Server): () => Promise<void> {
  const open = new Set<ServerResponse>();
  let draining = false;

  function makeLast(response: ServerResponse): void {
    if (!response.headersSent) response.setHeader('connection', 'close');
  }

  server.prependListener('request', (_, response) => {
    if (draining) return makeLast(response);
    open.add(response);
    response.on('close', () => open.delete(response));
  });

  return async () => {
    draining = true;
    for (const response of open) makeLast(response);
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
