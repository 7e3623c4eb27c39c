import type { Scrubber } from '../../core/call.js';
import { scrubBytes } from '../scrub.js';
import { inChunks, type Pieces } from './shelf.js';

/** A long secret is found in pieces of 256 characters, and none of those is this long in any disguise. */
const OVERLAP_BYTES = 16 * 1024;

/** Scrubs bytes as they pass. The end of each chunk is scrubbed again with the next, so no border hides a secret. */
export async function* scrubStream(pieces: Pieces, scrub: Scrubber, onFound?: () => void): AsyncGenerator<Buffer> {
  let carried: Buffer = Buffer.alloc(0);
  for await (const chunk of inChunks(pieces)) {
    const bytes = Buffer.concat([carried, chunk]);
    const scrubbed = scrubBytes(bytes, scrub);
    if (scrubbed !== bytes) onFound?.();
    const settled = Math.max(scrubbed.length - OVERLAP_BYTES, 0);
    yield scrubbed.subarray(0, settled);
    carried = scrubbed.subarray(settled);
  }
  yield carried;
}
