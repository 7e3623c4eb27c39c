import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import { ReacherError, systemCode } from '../core/errors.js';
import { classify, isLocal } from './classify.js';

const CONNECT_TIMEOUT_MS = 10_000;

export interface Destination {
  /** A name or an address, IPv6 with or without brackets. */
  host: string;
  port: number;
  /** Whether an admin named this very destination, so that it may be private. */
  allowPrivate: boolean;
}

/** The egress guard: resolves a name, checks the addresses, and dials only those. */
export interface Guard {
  connect(destination: Destination): Promise<Socket>;
  /** The addresses that may be dialled; throws when there is none. */
  resolve(destination: Destination): Promise<LookupAddress[]>;
  /** Marks a port of this machine as one of Reacher's own listeners, until the returned function is called. */
  protect(port: number): () => void;
}

export function createGuard(publicUrl: string): Guard {
  const ownPorts = new Set<number>();
  const self = new URL(publicUrl);
  const selfPort = Number(self.port || (self.protocol === 'https:' ? 443 : 80));

  function objection(address: string, { host, port, allowPrivate }: Destination): string | undefined {
    const kind = classify(address);
    if (kind === 'forbidden') return 'a link-local, metadata or reserved address, which Reacher never dials';
    const isOwnPort = ownPorts.has(port) && isLocal(address, ownAddresses());
    if (isOwnPort || (host === self.hostname && port === selfPort)) return 'Reacher itself';
    if (kind === 'private' && !allowPrivate) return 'a private address, which needs an exact name set by an admin';
    return undefined;
  }

  async function resolve(destination: Destination): Promise<LookupAddress[]> {
    const { host, port } = destination;
    const found = await lookup(unbracketed(host), { all: true }).catch((cause: unknown) => {
      throw new ReacherError('dns_failed', `The name ${host} could not be resolved`, { cause });
    });
    const objections = found.map(({ address }) => objection(address, destination));
    const passed = found.filter((_, index) => objections[index] === undefined);
    if (passed.length === 0) throw new ReacherError('address_refused', `${host}:${port} is ${objections[0]}`);
    return passed;
  }

  return {
    resolve,
    connect: async (destination) => dial(destination, await resolve(destination)),
    protect(port) {
      ownPorts.add(port);
      return () => void ownPorts.delete(port);
    },
  };
}

async function dial({ host, port }: Destination, addresses: LookupAddress[]): Promise<Socket> {
  const socket = connect({
    // Node skips `lookup` for an IP literal; a fixed name makes it use the checked addresses every time.
    host: 'checked.invalid',
    port,
    noDelay: true,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: 2_000,
    lookup: (_name, _options, done) => process.nextTick(done, null, addresses),
  });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return socket;
  } catch (cause) {
    socket.destroy();
    const code = systemCode(cause);
    if (code === 'ECONNREFUSED') throw new ReacherError('connection_refused', `${host}:${port} refused the connection`);
    const why = code === 'ABORT_ERR' ? `no answer in ${CONNECT_TIMEOUT_MS / 1000} s` : code;
    throw new ReacherError('unreachable', `${host}:${port} cannot be reached (${why})`, { cause });
  }
}

function unbracketed(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((entries = []) => entries.map(({ address }) => address));
}
