import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import type { Guard } from '../../../net/guard.js';
import { sameSecret } from '../../../vault/tokens.js';
import { webOrigin } from '../origin.js';

const MAX_CONNECTIONS = 256;
/** As much as Chromium itself accepts. */
const MAX_HEADER_BYTES = 256 * 1024;
const TLS_HANDSHAKE = 0x16;
const HOP_BY_HOP = /^(?:connection|keep-alive|proxy-.*)$/i;
const CHALLENGE =
  'HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm="Reacher"\r\n' +
  'Content-Length: 0\r\nConnection: close\r\n\r\n';

export interface BrowserProxy {
  port: number;
  /** What it demands of every request. Chromium is told over its pipe, never on its command line. */
  credential: { username: string; password: string };
  /** Cuts the open connections to origins that are no longer allowed. */
  cut(isAllowed: (origin: string) => boolean): void;
  close(): void;
}

/**
 * One browser's way out. It speaks HTTP because Chromium gives no password to a SOCKS proxy. `dial` throws to refuse,
 * and the connection is then dropped, so that no error page of ours is shown as if it were the site.
 */
export async function startProxy(
  dial: (origin: string, isWebSocket: boolean) => Promise<Socket>,
  forwarding?: Guard['forwarding'],
): Promise<BrowserProxy> {
  const credential = { username: 'browser', password: randomBytes(24).toString('hex') };
  const expected = `Basic ${btoa(`${credential.username}:${credential.password}`)}`;
  const clients = new Map<Duplex, string | undefined>();

  function admits({ headers, socket }: IncomingMessage): boolean {
    if (sameSecret(headers['proxy-authorization'] ?? '', expected)) return true;
    socket.end(CHALLENGE, () => socket.destroy());
    return false;
  }

  async function dialFor(client: Duplex, url: string | undefined, isWebSocket = false): Promise<Socket> {
    const origin = webOrigin(url);
    if (!origin) throw new Error('Not a web address');
    if (clients.has(client)) clients.set(client, origin);
    const upstream = await dial(origin, isWebSocket);
    if (!client.destroyed) return upstream;
    upstream.destroy();
    throw new Error('The browser has left');
  }

  /** CONNECT names only a host and a port. The first byte that follows tells https and wss from ws. */
  async function tunnel({ url }: IncomingMessage, client: Duplex): Promise<void> {
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    await once(client, 'readable');
    const first: Buffer = client.read(1);
    client.unshift(first);
    const secure = first[0] === TLS_HANDSHAKE;
    const upstream = await dialFor(client, `${secure ? 'https' : 'http'}://${url}`, !secure);
    await Promise.all([pipeline(client, upstream), pipeline(upstream, client)]);
  }

  async function forward(asked: IncomingMessage, answer: ServerResponse): Promise<void> {
    const path = /^http:\/\/[^/]+(\/.*)$/.exec(asked.url ?? '')?.[1];
    const upstream = await dialFor(asked.socket, path && asked.url);
    answer.on('close', () => upstream.destroy());
    const origin = webOrigin(asked.url) ?? '';
    const forProxy = forwarding?.(origin);
    const sent = request({
      createConnection: () => upstream,
      method: asked.method,
      path: forProxy ? origin + path : path,
      headers: [...endToEnd(asked.rawHeaders), ...Object.entries(forProxy ?? {}).flat(), 'Connection', 'close'],
      maxHeaderSize: MAX_HEADER_BYTES,
      // Browsers forgive the sloppy replies of old devices. Each connection carries one reply, so none can be smuggled.
      insecureHTTPParser: true,
    });
    asked.pipe(sent.on('error', () => upstream.destroy()));
    const reply: IncomingMessage = (await once(sent, 'response'))[0];
    if (reply.statusCode === 407) throw new Error('A site may not speak as the proxy');
    await pipeline(reply, answer.writeHead(reply.statusCode ?? 502, endToEnd(reply.rawHeaders)));
  }

  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES, requestTimeout: 0 }, (asked, answer) => {
    if (admits(asked)) forward(asked, answer).catch(() => answer.destroy());
  });
  server.on('connect', (asked, client) => {
    if (admits(asked)) tunnel(asked, client).catch(() => client.destroy());
  });
  server.on('connection', (client) => {
    clients.set(client, undefined);
    client.on('error', () => client.destroy()).on('close', () => clients.delete(client));
  });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    port: z.object({ port: z.number() }).parse(server.address()).port,
    credential,
    cut(isAllowed) {
      for (const [client, origin] of clients) if (origin && !isAllowed(origin)) client.destroy();
    },
    close() {
      server.close();
      for (const client of clients.keys()) client.destroy();
    },
  };
}

/** Raw headers are a flat list, in which each name is followed by its value. */
function endToEnd(raw: readonly string[]): string[] {
  return raw.filter((_, index) => !HOP_BY_HOP.test(raw[index - (index % 2)] ?? ''));
}
