import { isUtf8 } from 'node:buffer';
import { pipeline, Readable } from 'node:stream';
import { type Extract, extract } from 'tar-stream';
import yauzl from 'yauzl';
import { ReacherError } from '../../../core/errors.js';
import type { Bytes, Open } from './bytes.js';

const MAX_ENTRIES = 50_000;
const MAX_NAME_CHARS = 1_000;
/** A tar has no directory, so all of it is inflated to list it. */
const MAX_TAR_BYTES = 1024 ** 3;
const MAX_SUGGESTED = 5;

/** One member of an archive. Nothing is ever unpacked to disk, so its name is only a label. */
export interface Entry {
  name: string;
  size: number;
  /** What a link points to. */
  link?: string;
  open: Open;
}

export async function zipEntries(bytes: Bytes): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const entry of eachZipEntry(bytes)) entries.push(entry);
  return entries;
}

export async function* eachZipEntry(bytes: Bytes): AsyncGenerator<Entry> {
  class Reader extends yauzl.RandomAccessReader {
    override _readStreamForRange(start: number, end: number): Readable {
      return Readable.from(bytes.range(start, end), { objectMode: false });
    }
  }
  // Left to decode names, yauzl refuses a whole archive for one that would be unsafe to unpack.
  const options = { autoClose: false, decodeStrings: false };
  const zip = await yauzl.fromRandomAccessReaderPromise(new Reader(), bytes.size, options);
  if (zip.entryCount > MAX_ENTRIES) throw tooManyEntries();
  for await (const entry of zip.eachEntry()) {
    const { fileNameRaw: raw, generalPurposeBitFlag: flags, extraFields } = entry;
    // macOS and Linux write UTF-8 without setting the flag that says so.
    const name = yauzl.getFileNameLowLevel(isUtf8(raw) ? flags | 0x800 : flags, raw, extraFields, false);
    async function* open(): AsyncGenerator<Buffer> {
      if (entry.isEncrypted()) throw new ReacherError('bad_reply', 'This entry is encrypted, so it cannot be read');
      yield* await zip.openReadStreamPromise(entry);
    }
    if (!name.endsWith('/')) yield { name: tidy(name), size: entry.uncompressedSize, open };
  }
}

/** Each member must be read to its end, or resumed, before the next one comes. */
export function tarMembers(tar: AsyncIterable<Buffer>): Extract {
  return pipeline(Readable.from(tar), extract(), () => {});
}

export async function tarEntries(tar: Open): Promise<Entry[]> {
  async function* contentOf(wanted: number): AsyncGenerator<Buffer> {
    let position = 0;
    for await (const member of tarMembers(tar())) {
      if (position++ === wanted) return yield* Readable.from(member);
      member.resume();
    }
  }

  const entries: Entry[] = [];
  let [count, total] = [0, 0];
  for await (const member of tarMembers(tar())) {
    const { name, type, size = 0, linkname } = member.header;
    const position = count++;
    total += size;
    if (count > MAX_ENTRIES) throw tooManyEntries();
    if (total > MAX_TAR_BYTES) throw new ReacherError('too_large', 'The archive inflates to more than 1 GB');
    const link = linkname ? tidy(linkname) : undefined;
    if (type !== 'directory') entries.push({ name: tidy(name), size, link, open: () => contentOf(position) });
    member.resume();
  }
  return entries;
}

/** By its whole name, or else by an end of it that no other entry has: archives often wrap all in one directory. */
export function entryNamed(entries: Entry[], typed: string): Entry | string[] {
  const name = tidy(typed.trim().replaceAll('\\', '/'));
  // Of two with one name, unpacking would leave the later.
  const exact = entries.findLast((entry) => entry.name === name);
  if (exact) return exact;
  const ending = (end: string): Entry[] =>
    entries.filter((entry) => `/${entry.name}`.toLowerCase().endsWith(`/${end}`.toLowerCase()));
  const [only, ...others] = ending(name);
  if (only && others.length === 0) return only;
  const similar = only ? [only, ...others] : ending(name.split('/').at(-1) ?? '');
  return similar.slice(0, MAX_SUGGESTED).map((entry) => entry.name);
}

function tidy(name: string): string {
  if (name.length > MAX_NAME_CHARS) {
    throw new ReacherError('too_large', `An entry's name is longer than ${MAX_NAME_CHARS} characters`);
  }
  return name.replace(/^(?:\.?\/)+/, '').normalize();
}

function tooManyEntries(): ReacherError {
  return new ReacherError('too_large', `The archive has more than ${MAX_ENTRIES} entries`);
}
