import type { Holding } from '../../core/budget.js';
import { MAX_PICTURE_BYTES, pictureOf } from '../../core/formats/media-type.js';
import type { Picture } from '../../core/payload.js';
import type { SentFile } from '../../core/ports/files.js';
import { CHUNK_BYTES } from './chunks.js';
import type { Stored } from './sealed-chunks.js';

/** The file as an image that Claude can be shown, if it is one. */
export async function pictureIn({ head, chunk }: Stored<SentFile>, memory: Holding): Promise<Picture | undefined> {
  const isNamedSo = head.type?.startsWith('image/') || /\.(?:png|jpe?g|gif|webp)$/i.test(head.name);
  if (!isNamedSo || head.size > MAX_PICTURE_BYTES) return undefined;
  // It is held as bytes, and twice as base64 on its way out.
  await memory.reserve(head.size * 4);
  const chunks: Buffer[] = [];
  while (chunks.length * CHUNK_BYTES < head.size) chunks.push(await chunk(chunks.length));
  return pictureOf({ status: 200, headers: { 'content-type': 'image/*' }, body: Buffer.concat(chunks) });
}
