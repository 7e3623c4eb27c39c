import { createHash, randomBytes } from 'node:crypto';
import { ReacherError } from '../../core/errors.js';
import {
  type FileCall,
  type FileLabel,
  type Files,
  MAX_FILE_BYTES,
  type SavedFile,
  type SentFile,
} from '../../core/ports/files.js';
import type { Vault } from '../../core/services.js';
import type { Db } from '../../store/engine/db.js';
import { redactText } from '../redact.js';
import { scrubStream } from './scrub-stream.js';
import { CHUNK_BYTES, createShelf, inChunks, type Pieces, type Shelved } from './shelf.js';

const MAX_NAME_CHARS = 200;
const MAX_SOURCE_CHARS = 500;
const HOLDS_SECRET = 'A stored secret was found in this file and replaced, so it can be read but not sent on';

interface Head extends SentFile {
  /** The secret itself is not kept: a later reader might not have it to scrub with. */
  holdsSecret: boolean;
}

export function createFiles(db: Db, vault: Vault): Files {
  const shelf = createShelf<Head>(db, vault);

  async function save(call: FileCall, label: FileLabel, pieces: Pieces): Promise<SavedFile> {
    const file = `file_${randomBytes(8).toString('hex')}`;
    const hash = createHash('sha256');
    const head: Head = { file, ...tidied(label, call), size: 0, sha256: '', holdsSecret: false };
    let received = 0;

    async function* limited(): AsyncGenerator<Uint8Array> {
      for await (const piece of pieces) {
        call.signal.throwIfAborted();
        received += piece.length;
        if (received > MAX_FILE_BYTES) throw new ReacherError('too_large', 'A file may be at most 200 MB');
        yield piece;
      }
    }
    async function* chunks(): AsyncGenerator<Buffer> {
      for await (const chunk of inChunks(scrubStream(limited(), call.scrub, () => (head.holdsSecret = true)))) {
        hash.update(chunk);
        head.size += chunk.length;
        yield chunk;
      }
      head.sha256 = hash.digest('hex');
    }

    await shelf
      .put({ member: call.access.member.id, id: file }, chunks(), () => head)
      .catch((error: unknown) => {
        if (!(error instanceof ReacherError)) throw error;
        const fields = { ...error.fields, bytes_received: received };
        throw new ReacherError(error.code, `${error.message}; no file was kept`, { ...error, fields, cause: error });
      });
    const { name, size, sha256, holdsSecret } = head;
    return { file, name, size, sha256, ...(holdsSecret && { note: HOLDS_SECRET }) };
  }

  async function sendable({ access }: FileCall, file: string): Promise<Shelved<Head>> {
    const kept = file.startsWith('file_') ? await shelf.get({ member: access.member.id, id: file }) : undefined;
    if (!kept) {
      throw new ReacherError('not_found', `You have no file ${file.slice(0, 40)}`, {
        hint: 'A file is kept for an hour, or until newer ones take its place. Save it again.',
      });
    }
    if (kept.head.holdsSecret) throw new ReacherError('holds_secret', HOLDS_SECRET);
    return kept;
  }

  return {
    save,
    async describe(call, file) {
      const { holdsSecret: _, ...sent } = (await sendable(call, file)).head;
      return sent;
    },
    async *open(call, file) {
      const { head, chunk } = await sendable(call, file);
      const hash = createHash('sha256');
      for (let position = 0; position * CHUNK_BYTES < head.size; position++) {
        call.signal.throwIfAborted();
        const bytes = await chunk(position);
        hash.update(bytes);
        const isLast = (position + 1) * CHUNK_BYTES >= head.size;
        if (isLast && hash.digest('hex') !== head.sha256) throw new Error('A kept file does not match its hash');
        yield bytes;
      }
    },
  };
}

/** A name is chosen by the source, and may become a file's name elsewhere, so it holds no path. */
function tidied({ name, source, type }: FileLabel, { scrub }: FileCall): FileLabel {
  const last = scrub(name).split(/[/\\]/).at(-1) ?? '';
  const plain = last.replace(/\p{C}/gu, '').trim().slice(-MAX_NAME_CHARS).toWellFormed();
  return {
    name: /^\.*$/.test(plain) ? 'file' : plain,
    source: redactText(source, scrub).slice(0, MAX_SOURCE_CHARS).toWellFormed(),
    type: type && scrub(type).slice(0, MAX_NAME_CHARS),
  };
}
