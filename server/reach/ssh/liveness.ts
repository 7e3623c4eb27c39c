import type { Link } from '../../net/relay.js';

/** An idle connection that does not answer within this has died without notice. */
export const DEAD_AFTER_MS = 4_000;

/** ssh2 throws when it is asked for anything on a connection that is not. */
export function isConnected(socket: Link): boolean {
  return socket.writable && !socket.readableEnded;
}

/**
 * A timer for a host's silence. Timers run before sockets are read, so after a stall of this process it lets what has
 * arrived be read first, and `check` must look again at whether the host was silent.
 */
export function afterReading(ms: number, check: () => unknown): NodeJS.Timeout {
  return setTimeout(() => setImmediate(check), ms);
}

/** Destroys a connection that has just been asked something, unless a byte arrives in time. */
export function dropIfSilent(socket: Link): NodeJS.Timeout {
  const { bytesRead } = socket;
  return afterReading(DEAD_AFTER_MS, () => socket.bytesRead === bytesRead && socket.destroy()).unref();
}
