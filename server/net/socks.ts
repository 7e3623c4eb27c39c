import { isIP, type Socket } from 'node:net';
import ipaddr from 'ipaddr.js';
import { messageOf, ReacherError } from '../core/errors.js';
import type { Guard } from './guard.js';

const TIMEOUT_MS = 10_000;
const TAILNET_RANGES = ['100.64.0.0/10', 'fd7a:115c:a1e0::/48'].map((range) => ipaddr.parseCIDR(range));

export interface Endpoint {
  host: string;
  port: number;
}

/** Whether this is a MagicDNS name, or an address from the ranges that a tailnet assigns. */
export function isOnTailnet(host: string): boolean {
  if (!isIP(host)) return host.endsWith('.ts.net');
  const ip = ipaddr.process(host);
  return TAILNET_RANGES.some(([base, bits]) => base.kind() === ip.kind() && ip.match(base, bits));
}

/** Dials through tailscaled's SOCKS5 port. The guard checks an address first; only the proxy can resolve MagicDNS. */
export async function connectThrough(guard: Guard, proxy: Endpoint, destination: Endpoint): Promise<Socket> {
  if (isIP(destination.host) || !isOnTailnet(destination.host)) {
    await guard.resolve({ ...destination, allowPrivate: true });
  }
  const { SocksClient } = await import('socks');
  const socket = await guard.connect({ ...proxy, allowPrivate: true }).catch((cause: unknown) => {
    throw new ReacherError('unreachable', `The tailnet's SOCKS5 proxy is down: ${messageOf(cause)}`, {
      hint: 'An admin should check tailscaled, and TS_SOCKS5_SERVER.',
    });
  });
  try {
    await SocksClient.createConnection({
      command: 'connect',
      proxy: { ...proxy, type: 5 },
      destination,
      existing_socket: socket,
      timeout: TIMEOUT_MS,
    });
    // The library hands on early bytes, such as sshd's greeting, in an event of the next turn. They must wait instead.
    return await new Promise((resolve) => {
      const early: Buffer[] = [];
      const keep = (bytes: Buffer): number => early.push(bytes);
      socket.on('data', keep).on('error', () => socket.destroy());
      setImmediate(() => {
        socket.pause().off('data', keep);
        if (early.length > 0) socket.unshift(Buffer.concat(early));
        resolve(socket);
      });
    });
  } catch (cause) {
    socket.destroy();
    const where = `${destination.host}:${destination.port}`;
    throw new ReacherError('unreachable', `${where} cannot be reached over the tailnet (${messageOf(cause)})`, {
      hint: "Check that the device is online and runs an SSH server, and that the tailnet's policy lets Reacher in.",
    });
  }
}
