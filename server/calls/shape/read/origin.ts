import iconv from 'iconv-lite';
import type { Payload } from '../../../core/payload.js';
import type { FileLabel, SavedFile } from '../../../core/ports/files.js';
import { type Bytes, bytesInChunks, bytesInMemory, packingOf } from './bytes.js';
import { type Opened, type Opening, readContent } from './content.js';
import { asBase64, readText } from './text.js';

/** Where a result's body comes from. */
export type Origin = { payload: Payload } | { saved: SavedFile; label: FileLabel };

/** Whether a payload is text as it stands, with nothing to unpack or guess. */
export function isPlainText({ kind, charset, parts: [first] }: Payload): boolean {
  return kind !== 'bytes' && iconv.encodingExists(charset) && !(first && packingOf(first));
}

export async function readOrigin(origin: Origin, reading: Omit<Opening, 'saved' | 'guessesText'>): Promise<Opened> {
  const open = (bytes: Bytes, label: FileLabel, saved?: SavedFile): Promise<Opened> => {
    const content = { ...label, size: bytes.size, open: () => bytes.range(0, bytes.size) };
    return readContent(bytes, content, { ...reading, saved, guessesText: Boolean(saved) });
  };
  if ('saved' in origin)
    return open(bytesInChunks(origin.saved.size, reading.outside.chunk), origin.label, origin.saved);

  const { label = { name: 'file', source: 'a reply' }, parts } = origin.payload;
  const { entry, format, save } = reading.lens;
  if (format === 'base64' && !entry && !save) return asBase64(parts, reading.outside);
  const text = !entry && !save && isPlainText(origin.payload) && (await readText(origin.payload, reading));
  return text || open(bytesInMemory(parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts)), label);
}
