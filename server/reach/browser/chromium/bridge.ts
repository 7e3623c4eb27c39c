import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { WebSocketServer } from 'ws';
import { z } from 'zod';
import { sameSecret } from '../../../vault/tokens.js';
import type { DevTools } from './devtools.js';
import { socketLine } from './line.js';

/**
 * agent-browser reaches a browser only by a WebSocket. This one admits whoever knows its secret path, once, and then
 * stops listening. Resolves to its URL.
 */
export async function openBridge(devTools: DevTools, signal: AbortSignal): Promise<string> {
  const path = `/devtools/browser/${randomBytes(24).toString('hex')}`;
  const verifyClient = ({ req }: { req: IncomingMessage }): boolean => sameSecret(req.url ?? '', path);
  signal.throwIfAborted();
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, verifyClient });
  signal.addEventListener('abort', () => server.close());
  server.once('connection', (socket) => {
    server.close();
    devTools.lend(socketLine(socket));
  });
  await once(server, 'listening', { signal });
  return `ws://127.0.0.1:${z.object({ port: z.number() }).parse(server.address()).port}${path}`;
}
