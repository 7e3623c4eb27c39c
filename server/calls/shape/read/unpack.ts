import { MAX_WHOLE_BYTES } from '../../../core/budget.js';
import { ReacherError } from '../../../core/errors.js';
import { type FileLabel, MAX_FILE_BYTES } from '../../../core/ports/files.js';
import type { Entry } from './archive.js';
import { type Bytes, collect, gunzipped, type Open, packingOf, peek } from './bytes.js';

/** A reply, a file, or something inside one. */
export interface Content extends FileLabel {
  open: Open;
  /** Absent for what is being inflated, whose size shows only at its end. */
  size?: number;
}

/** The members of a zip, a tar or a gzipped tar; undefined for anything else. */
export async function entriesOf(bytes: Bytes, { open }: Content): Promise<Entry[] | undefined> {
  const packing = packingOf(await peek(open));
  const tar = packing === 'gzip' ? gunzipped(open) : open;
  if (packing !== 'zip' && packingOf(await peek(tar)) !== 'tar') return undefined;
  const { tarEntries, zipEntries } = await import('./archive.js');
  return packing === 'zip' ? zipEntries(bytes) : tarEntries(tar);
}

/** The entry that was asked for, or else the error that says why not. */
export async function contentOf(entries: Entry[], asked: string, archive: Content): Promise<Content | ReacherError> {
  const entry = (await import('./archive.js')).entryNamed(entries, asked);
  if (Array.isArray(entry)) {
    const hint = entry.length > 0 ? `Similar: ${entry.join(', ')}.` : 'Without entry, the archive is listed.';
    return new ReacherError('not_found', 'The archive has no one entry of that name', { hint });
  }
  const { name, size, open, link } = entry;
  if (link) return new ReacherError('not_found', 'That entry is only a link', { hint: `It points to ${link}.` });
  return { name, size, open, source: `${name} in ${archive.source}` };
}

/** What is inside a gzip, or else the content itself. */
export async function inflated(content: Content): Promise<Content> {
  if (packingOf(await peek(content.open)) !== 'gzip') return content;
  return { name: content.name.replace(/\.gz$/i, ''), source: content.source, open: gunzipped(content.open) };
}

export async function whole({ size = 0, open }: Content): Promise<Buffer> {
  const bytes = size > MAX_WHOLE_BYTES ? undefined : await collect(open(), MAX_WHOLE_BYTES);
  if (bytes) return bytes;
  throw new ReacherError('too_large', 'This is larger than the 25 MB that can be read whole', {
    hint: 'Text of up to 200 MB can still be searched with find or tail.',
  });
}

/** The bytes, up to the most that is ever searched. */
export async function* limited({ size = 0, open }: Content): AsyncGenerator<Buffer> {
  let read = 0;
  for await (const piece of open()) {
    read += piece.length;
    if (Math.max(read, size) > MAX_FILE_BYTES) throw new ReacherError('too_large', 'This inflates to more than 200 MB');
    yield piece;
  }
}
