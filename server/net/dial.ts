import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { ReacherError, systemCode } from '../core/errors.js';

export const CONNECT_TIMEOUT_MS = 10_000;

export function addressesOf(host: string): Promise<LookupAddress[]> {
  return lookup(unbracketed(host), { all: true }).catch((cause: unknown) => {
    throw new ReacherError('dns_failed', `The name ${host} could not be resolved`, { cause });
  });
}

/** Opens a socket to one of `addresses`. `host` is only for messages. */
export async function dial(host: string, port: number, addresses: LookupAddress[]): Promise<Socket> {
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

export function unbracketed(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}
