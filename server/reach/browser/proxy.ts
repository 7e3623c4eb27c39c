import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { webOrigin } from './origin.js';

const MAX_TUNNELS = 256;
const TLS_HANDSHAKE = 0x16;

// SOCKS 5, RFC 1928. Chromium always sends the host as a name, even when it is an address.
const NO_AUTHENTICATION = Buffer.of(5, 0);
const CONNECT_BY_NAME = Buffer.of(5, 1, 0, 3);
const SUCCEEDED = Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0);

export interface SocksProxy {
  port: number;
  /** Cuts the open connections to origins that are no longer allowed. */
  cut(isAllowed: (origin: string) => boolean): void;
  close(): void;
}

/**
 * One browser's way out. SOCKS leaves HTTP unparsed, and a refused page fails to load instead of showing an error page
 * of ours as if it were the site. `dial` throws to refuse.
 */
export async function startProxy(dial: (origin: string) => Promise<Socket>): Promise<SocksProxy> {
  const tunnels = new Map<Socket, string | undefined>();

  async function serve(client: Socket): Promise<void> {
    const origin = await readOrigin(client);
    tunnels.set(client, origin);
    const upstream = await dial(origin);
    if (client.destroyed) upstream.destroy();
    else await Promise.all([pipeline(client, upstream), pipeline(upstream, client)]);
  }

  const server = createServer({ noDelay: true }, (client) => {
    tunnels.set(client, undefined);
    client.on('error', () => client.destroy()).on('close', () => tunnels.delete(client));
    serve(client).catch(() => client.destroy());
  });
  server.maxConnections = MAX_TUNNELS;
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    port: z.object({ port: z.number() }).parse(server.address()).port,
    cut(isAllowed) {
      for (const [client, origin] of tunnels) if (origin && !isAllowed(origin)) client.destroy();
    },
    close() {
      server.close();
      for (const client of tunnels.keys()) client.destroy();
    },
  };
}

/** SOCKS names only a host and a port. The first byte that follows tells https and wss from http and ws. */
async function readOrigin(client: Socket): Promise<string> {
  await read(client, (await read(client, 2)).readUInt8(1));
  client.write(NO_AUTHENTICATION);
  const request = await read(client, 5);
  if (!request.subarray(0, 4).equals(CONNECT_BY_NAME)) throw new Error('Not a SOCKS 5 CONNECT to a name');
  const host = (await read(client, request.readUInt8(4))).toString('latin1');
  const port = (await read(client, 2)).readUInt16BE();
  client.write(SUCCEEDED);
  const first = await read(client, 1);
  client.unshift(first);
  const scheme = first[0] === TLS_HANDSHAKE ? 'https' : 'http';
  const origin = /^[\w.:-]+$/.test(host) && webOrigin(`${scheme}://${host.includes(':') ? `[${host}]` : host}:${port}`);
  if (!origin) throw new Error('Not a host name');
  return origin;
}

function read(socket: Socket, size: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const onClose = (): void => reject(new Error('The connection ended early'));
    const onReadable = (): void => {
      const bytes: Buffer | null = socket.read(size);
      if (!bytes) return;
      socket.off('readable', onReadable).off('close', onClose);
      if (bytes.length === size) resolve(bytes);
      else onClose();
    };
    socket.on('readable', onReadable).on('close', onClose);
    onReadable();
  });
}
