import { createHash, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { type Budget, type Holding, whileHolding } from '../../core/budget.js';
import { CALL_DEADLINE_MS } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import {
  type FileCall,
  type FileLabel,
  type Files,
  type ListedFile,
  MAX_FILE_BYTES,
  type SavedFile,
  type SentFile,
} from '../../core/ports/files.js';
import type { Vault } from '../../core/services.js';
import type { Db } from '../../store/engine/db.js';
import { packingOf } from '../shape/read/bytes.js';
import { CHUNK_BYTES, inChunks, type Pieces } from './chunks.js';
import { tidyLabel } from './label.js';
import { packsSecret } from './packed-secrets.js';
import { type Scrubbed, scrubBytePieces, scrubHead } from './scrub-pieces.js';
import { createChunkStore, type Stored } from './sealed-chunks.js';

const PREFIX = 'file_';
/** While one chunk is sent, the database fetches this many more. */
const READ_AHEAD = 2;
/** What is in memory at once of a file that is being moved, and of an archive that is being looked into. */
const MOVING_BYTES = 16 * CHUNK_BYTES;
const UNPACKING_BYTES = 64 * CHUNK_BYTES;
const HOLDS_SECRET = 'A stored secret was found in this file and replaced, so it can be read but not sent on';
const PACKS_SECRET = 'A stored secret is packed inside this file, so it can be read but not sent on';

/** It describes the scrubbed bytes. A secret is never stored, because a later reader might not have it to scrub with. */
type Head = Omit<ListedFile, 'expiresAt'>;

export interface KeptFiles extends Files {
  /** For reading, which a file that held a secret allows too. */
  find(member: string, file: string): Promise<Stored<Head>>;
}

export function isFileId(text: string): boolean {
  return text.startsWith(PREFIX);
}

export function createFiles(db: Db, vault: Vault, budget: Budget): KeptFiles {
  const store = createChunkStore<Head>(db, vault);
  /** A send asks about its file several times, and unpacking is slow. */
  const cleared = new LRUCache<string, true>({ max: 1_000, ttl: 2 * CALL_DEADLINE_MS });

  const memoryOf = ({ memory, access, signal }: FileCall): Holding =>
    memory ?? budget.holding(access.member.id, signal);

  async function save(call: FileCall, label: FileLabel, pieces: Pieces): Promise<SavedFile> {
    const member = call.access.member.id;
    const file = PREFIX + randomBytes(8).toString('hex');
    const hash = createHash('sha256');
    const head: Head = { file, ...tidyLabel(label, call.scrub), size: 0, sha256: '', holdsSecret: false };
    let received = 0;

    async function* limited(): AsyncGenerator<Uint8Array> {
      for await (const piece of pieces) {
        call.signal.throwIfAborted();
        received += piece.length;
        if (received > MAX_FILE_BYTES) throw new ReacherError('too_large', 'A file may be at most 200 MB');
        yield piece;
      }
    }
    function scrubWindow(window: string, isLast: boolean): Scrubbed {
      const scrubbed = scrubHead(call, window, isLast);
      head.holdsSecret ||= scrubbed.changed !== undefined;
      return scrubbed;
    }
    async function* chunks(): AsyncGenerator<Buffer> {
      for await (const chunk of inChunks(scrubBytePieces(limited(), scrubWindow))) {
        hash.update(chunk);
        head.size += chunk.length;
        yield chunk;
      }
      head.sha256 = hash.digest('hex');
    }

    try {
      await whileHolding(memoryOf(call), MOVING_BYTES, () => store.put({ member, id: file }, chunks(), () => head));
      return savedFileOf(head);
    } catch (error) {
      if (!(error instanceof ReacherError)) throw error;
      const fields = { ...error.fields, bytes_received: received };
      throw new ReacherError(error.code, `${error.message}; no file was kept`, { ...error, fields, cause: error });
    }
  }

  async function find(member: string, file: string): Promise<Stored<Head>> {
    const kept = isFileId(file) ? await store.get({ member, id: file }) : undefined;
    if (kept) return kept;
    throw new ReacherError('not_found', `You have no file ${file.slice(0, 40)}`, {
      hint: 'A file is kept for an hour, or until newer ones take its place. Save it again.',
    });
  }

  async function sendable(call: FileCall, file: string): Promise<Stored<Head>> {
    const kept = await find(call.access.member.id, file);
    if (kept.head.holdsSecret) throw new ReacherError('holds_secret', HOLDS_SECRET);
    if (cleared.has(file)) return kept;
    const { size } = kept.head;
    const isPacked = size > 0 && packingOf(await kept.chunk(0));
    if (isPacked && (await whileHolding(memoryOf(call), UNPACKING_BYTES, () => packsSecret(call, size, kept.chunk)))) {
      throw new ReacherError('holds_secret', PACKS_SECRET);
    }
    cleared.set(file, true);
    return kept;
  }

  async function* open(call: FileCall, file: string): AsyncGenerator<Buffer> {
    const kept = await sendable(call, file);
    const memory = memoryOf(call);
    let isHeld = true;
    function release(): void {
      if (isHeld) memory.release(MOVING_BYTES);
      isHeld = false;
    }
    // A reader who is abandoned never reaches the end.
    call.signal.addEventListener('abort', release);
    try {
      await memory.reserve(MOVING_BYTES);
      yield* readAhead(kept, call.signal);
    } finally {
      call.signal.removeEventListener('abort', release);
      release();
    }
  }

  return {
    save,
    find,
    async describe(call, file) {
      const { holdsSecret: _, ...sent }: SentFile & Head = (await sendable(call, file)).head;
      return sent;
    },
    open,
    list: async (member) => (await store.list(member, PREFIX)).map(({ head, expiresAt }) => ({ ...head, expiresAt })),
    async remove(member, file) {
      await find(member, file);
      await store.drop({ member, id: file });
    },
  };
}

async function* readAhead({ head, chunk }: Stored<Head>, signal: AbortSignal): AsyncGenerator<Buffer> {
  const ahead: Promise<Buffer>[] = [];
  for (let position = 0; position * CHUNK_BYTES < head.size; position++) {
    signal.throwIfAborted();
    const reading = chunk(position);
    // A failure is met when this chunk's turn comes.
    reading.catch(() => {});
    if (ahead.push(reading) > READ_AHEAD) yield* ahead.splice(0, 1);
  }
  yield* ahead;
}

export function savedFileOf({ file, name, size, sha256, holdsSecret }: Head): SavedFile {
  return { file, name, size, sha256, ...(holdsSecret && { note: HOLDS_SECRET }) };
}
