import { finished } from 'node:stream';
import type { HttpBindings } from '@hono/node-server';
import type { Share } from '../core/budget.js';

const MAX_BODY_BYTES = 4 * 1024 * 1024;

/** Reads a body that is large, or of no stated length. Its bytes count against `share` until it has been answered. */
export async function readLargeBody(
  { incoming, outgoing }: HttpBindings,
  share: Share,
): Promise<{ text: string } | 'too large' | 'busy'> {
  const stated = Number(incoming.headers['content-length'] ?? 0);
  const refusalAt = (size: number): 'too large' | 'busy' | undefined =>
    size > MAX_BODY_BYTES ? 'too large' : share.resize(size) ? undefined : 'busy';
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
    return refusal ?? { text: new TextDecoder().decode(Buffer.concat(chunks)) };
  } catch {
    return { text: '' };
  } finally {
    finished(outgoing, () => share.resize(0));
  }
}
