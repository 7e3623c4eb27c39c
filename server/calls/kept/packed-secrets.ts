import { Readable } from 'node:stream';
import { SECRET_REACH } from '../../core/secrets.js';
import {
  type Bytes,
  bytesInChunks,
  bytesInMemory,
  collect,
  gunzipped,
  type Packing,
  packingOf,
} from '../shape/read/bytes.js';
import { inChunks } from './chunks.js';

/** A gzip in a tar in a gzip in a zip. */
const MAX_DEPTH = 4;
/** Looking through this much takes about a third of a call's time. */
const MAX_UNPACKED_BYTES = 1024 ** 3;
/** A zip is read from its end, so one inside another archive has to be held whole. */
const MAX_INNER_ZIP_BYTES = 4 * 1024 * 1024;

type Stream = AsyncIterable<Buffer>;

/** Whether a known secret is inside a gzip, zip or tar, as far as it can be unpacked. Its own bytes are not looked at. */
export async function packsSecret(
  { holdsSecret, signal }: { holdsSecret(text: string): boolean | Promise<boolean>; signal?: AbortSignal },
  size: number,
  chunk: (position: number) => Promise<Buffer>,
): Promise<boolean> {
  const packing = size > 0 && packingOf(await chunk(0));
  if (!packing || packing === 'pdf') return false;
  const { eachZipEntry, tarMembers } = await import('../shape/read/archive.js');
  let [isFound, left] = [false, MAX_UNPACKED_BYTES];
  let failure: { error: unknown } | undefined;
  const isOver = (): boolean => isFound || left <= 0 || failure !== undefined || signal?.aborted === true;

  async function* watched(stream: Stream): AsyncGenerator<Buffer> {
    let overlap = '';
    for await (const piece of stream) {
      const text = overlap + piece.toString('latin1');
      isFound ||= await holdsSecret(text);
      [overlap, left] = [text.slice(-SECRET_REACH), left - piece.length];
      if (isOver()) throw new Error('There is no need to unpack more');
      yield piece;
    }
  }

  /** Reads a stream to its end, and unpacks it on the way if it is packed. */
  async function descend(stream: Stream, depth: number): Promise<void> {
    const pieces = inChunks(stream);
    const first = await pieces.next();
    if (first.done) return;
    // Unpacking may stop early. This generator then leaves `pieces` open, so that the rest is still watched.
    async function* all(start: Buffer): AsyncGenerator<Buffer> {
      yield start;
      for (let next = await pieces.next(); !next.done; next = await pieces.next()) yield next.value;
    }
    if (depth < MAX_DEPTH) await unpack(packingOf(first.value), all(first.value), depth + 1).catch(() => {});
    for await (const _ of pieces);
  }

  async function unpack(kind: Packing | undefined, stream: Stream, depth: number, bytes?: Bytes): Promise<void> {
    if (kind === 'gzip') await descend(watched(gunzipped(() => stream)()), depth);
    for await (const member of kind === 'tar' ? tarMembers(stream) : []) {
      await descend(Readable.from(member), depth);
      if (isOver()) return;
    }
    if (kind !== 'zip') return;
    const whole = bytes ?? bytesInMemory((await collect(stream, MAX_INNER_ZIP_BYTES)) ?? Buffer.alloc(0));
    for await (const entry of eachZipEntry(whole)) {
      await descend(watched(entry.open()), depth).catch(() => {});
      if (isOver()) return;
    }
  }

  // A damaged or encrypted part is passed over, but a failure of the store must not pass for one.
  const bytes = bytesInChunks(size, (position) =>
    chunk(position).catch((error: unknown) => {
      failure = { error };
      throw error;
    }),
  );
  await unpack(packing, bytes.range(0, size), 1, bytes).catch(() => {});
  signal?.throwIfAborted();
  if (failure) throw failure.error;
  return isFound;
}
