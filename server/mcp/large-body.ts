import { finished } from 'node:stream';
import type { HttpBindings } from '@hono/node-server';
import type { Share } from '../core/budget.js';
import { countValues } from '../core/formats/json.js';

const MAX_BODY_BYTES = 4 * 1024 * 1024;
const MAX_VALUES = 500_000;
/** A request is held as text, as parsed arguments and as what is sent on, and each value is an object or a slot. */
const HELD = { perByte: 4, perValue: 48 };

/** Reads a body that is large, or of no stated length. Its bytes count against `share` until it has been answered. */
export async function readLargeBody(
  { incoming, outgoing }: HttpBindings,
  share: Share,
): Promise<{ text: string } | 'too large' | 'busy'> {
  const stated = Number(incoming.headers['content-length'] ?? 0);
  const refusalAt = (size: number, values = 0): 'too large' | 'busy' | undefined => {
    if (size > MAX_BODY_BYTES || values > MAX_VALUES) return 'too large';
    return share.resize(size * HELD.perByte + values * HELD.perValue) ? undefined : 'busy';
  };
  try {
    const chunks: Buffer[] = [];
    let [size, refusal] = [0, refusalAt(stated)];
    // Destroying the request would take the connection with it, before the refusal is sent.
    for await (const chunk of refusal ? [] : incoming.iterator({ destroyOnReturn: false })) {
      size += chunk.length;
      refusal = refusalAt(Math.max(size, stated));
      if (refusal) break;
      chunks.push(chunk);
    }
    if (refusal) return refusal;
    const text = new TextDecoder().decode(Buffer.concat(chunks));
    return refusalAt(size, countValues(text)) ?? { text };
  } catch {
    return { text: '' };
  } finally {
    finished(outgoing, () => share.resize(0));
  }
}
