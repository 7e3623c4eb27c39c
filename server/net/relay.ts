import type { Duplex } from 'node:stream';

/** A socket, or a stream that another machine carries in its place. */
export interface Link extends Duplex {
  readonly bytesRead: number;
  /** Closes it once what has been written has left. */
  destroySoon(): void;
}

/** A machine that dials for us. Only the guard calls `open`. */
export interface Relay {
  /** The address of each machine on the way, as the one before it knows it. The relay's own is the last. */
  addresses: readonly string[];
  open(host: string, port: number): Promise<Link>;
}
