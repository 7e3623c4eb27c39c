import { setImmediate } from 'node:timers/promises';
import { ReacherError } from '../../core/errors.js';
import type { Vault } from '../../core/services.js';
import type { Db } from '../../store/engine/db.js';
import {
  addChunk,
  dropKept,
  enforceQuota,
  findChunk,
  findKept,
  finishKept,
  type KeptKey,
  type KeptRow,
  listKept,
  QUOTA_BYTES,
  startKept,
} from '../../store/kept-results.js';

export const CHUNK_BYTES = 256 * 1024;
const CHUNKS_BETWEEN_QUOTA_CHECKS = 16;

export type Pieces = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export interface Shelved<Head> {
  id: string;
  head: Head;
  expiresAt: Date;
  /** Throws `cursor_expired` if the chunks have been dropped since. */
  chunk(position: number): Promise<Buffer>;
}

/** Sealed chunks, and a head of JSON that describes them. Each opens only for its member, id and position. */
export interface Shelf<Head> {
  /** Keeps everything or nothing, unless the id is taken. The head is asked for after the last chunk. */
  put(key: KeptKey, chunks: Pieces, head: () => Head): Promise<void>;
  get(key: KeptKey): Promise<Shelved<Head> | undefined>;
  list(member: string, prefix: string): Promise<Shelved<Head>[]>;
  drop(key: KeptKey): Promise<void>;
}

export function createShelf<Head>(db: Db, vault: Vault): Shelf<Head> {
  const binding = ({ member, id }: KeptKey, part: number | 'head'): string[] => ['kept', member, id, String(part)];

  async function fill(key: KeptKey, chunks: Pieces, head: () => Head): Promise<void> {
    let position = 0;
    let storing: Promise<void> | undefined;
    async function store(at: number, sealed: Uint8Array): Promise<void> {
      if (!(await addChunk(db, key.id, at, sealed))) throw displaced();
      if ((at + 1) % CHUNKS_BETWEEN_QUOTA_CHECKS === 0) await enforceQuota(db, key.member);
    }
    for await (const chunk of chunks) {
      const sealed = vault.seal(chunk, binding(key, position));
      await storing;
      // The next chunk is made ready while this one is stored, and a failure is met at the next wait.
      storing = store(position++, sealed);
      storing.catch(() => {});
      // The embedded store answers without giving the event loop a turn.
      await setImmediate();
    }
    await storing;
    await enforceQuota(db, key.member);
    if (!(await finishKept(db, key.id, vault.seal(JSON.stringify(head()), binding(key, 'head'))))) throw displaced();
  }

  function opened(member: string, { id, sealed, expiresAt }: KeptRow): Shelved<Head> {
    return {
      id,
      expiresAt,
      // The seal vouches for the shape.
      head: JSON.parse(vault.open(sealed, binding({ member, id }, 'head')).toString()),
      async chunk(position) {
        const [chunk] = await Promise.all([findChunk(db, id, position), setImmediate()]);
        if (!chunk) throw new ReacherError('cursor_expired', 'What was being read is no longer kept');
        return vault.open(chunk, binding({ member, id }, position));
      },
    };
  }

  return {
    async put(key, chunks, head) {
      if (!(await startKept(db, key, Buffer.alloc(0)))) return;
      try {
        await fill(key, chunks, head);
      } catch (error) {
        // Should this fail too, what is left has no head, so nobody can read it before it is swept.
        await dropKept(db, key).catch(() => {});
        throw error;
      }
    },
    async get(key) {
      const row = await findKept(db, key);
      return row && opened(key.member, row);
    },
    list: async (member, prefix) => (await listKept(db, member, prefix)).map((row) => opened(member, row)),
    drop: (key) => dropKept(db, key),
  };
}

function displaced(): ReacherError {
  return new ReacherError('too_large', `Newer files took this one's place in your ${QUOTA_BYTES / 2 ** 20} MB`, {
    hint: 'Save fewer large files at once.',
  });
}

/** The same bytes in pieces of CHUNK_BYTES, but for the last. */
export async function* inChunks(pieces: Pieces): AsyncGenerator<Buffer> {
  let held: Uint8Array[] = [];
  let room = CHUNK_BYTES;
  for await (let piece of pieces) {
    while (piece.length >= room) {
      const last = Buffer.from(piece.buffer, piece.byteOffset, room);
      yield held.length > 0 ? Buffer.concat([...held, last]) : last;
      [piece, held, room] = [piece.subarray(room), [], CHUNK_BYTES];
    }
    if (piece.length > 0) held.push(piece);
    room -= piece.length;
  }
  if (room < CHUNK_BYTES) yield Buffer.concat(held);
}
