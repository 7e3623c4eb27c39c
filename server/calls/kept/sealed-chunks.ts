import { setImmediate } from 'node:timers/promises';
import { ReacherError } from '../../core/errors.js';
import type { Vault } from '../../core/services.js';
import type { Db } from '../../store/engine/db.js';
import {
  addChunk,
  countChunkBytes,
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
import { collectAfterMoving } from '../budget/garbage.js';
import type { Pieces } from './chunks.js';

/** The database works on these while the next chunk is made ready. */
const STORED_AT_ONCE = 3;
const CHUNKS_BETWEEN_QUOTA_CHECKS = 16;

export interface Stored<Head> {
  id: string;
  head: Head;
  expiresAt: Date;
  /** Throws `cursor_expired` if the chunks have been dropped since. */
  chunk(position: number): Promise<Buffer>;
}

/** Sealed chunks, and a head of JSON that describes them. Each opens only for its member, id and position. */
export interface ChunkStore<Head> {
  /** Keeps everything or nothing, unless the id is taken. The head is asked for after the last chunk. */
  put(key: KeptKey, chunks: Pieces, head: (chunks: number) => Head): Promise<void>;
  get(key: KeptKey): Promise<Stored<Head> | undefined>;
  list(member: string, prefix: string): Promise<Stored<Head>[]>;
  drop(key: KeptKey): Promise<void>;
}

export function createChunkStore<Head>(db: Db, vault: Vault): ChunkStore<Head> {
  const binding = ({ member, id }: KeptKey, part: number | 'head'): string[] => ['kept', member, id, String(part)];

  async function fill(key: KeptKey, chunks: Pieces, head: (chunks: number) => Head): Promise<void> {
    let [position, bytes] = [0, 0];
    const checkQuota = (): Promise<void> => countChunkBytes(db, key.id, bytes).then(() => enforceQuota(db, key.member));
    const storing: Promise<Buffer>[] = [];

    /** What pg is given lives until a full garbage collection, so it is given the same memory again and again. */
    async function add(at: number, sealed: Uint8Array, spare?: Buffer): Promise<Buffer> {
      const memory = spare && spare.length >= sealed.length ? spare : Buffer.alloc(sealed.length);
      memory.set(sealed);
      if (!(await addChunk(db, key.id, at, memory.subarray(0, sealed.length)))) throw displaced();
      if ((at + 1) % CHUNKS_BETWEEN_QUOTA_CHECKS === 0) await checkQuota();
      return memory;
    }

    for await (const chunk of chunks) {
      const spare = storing.length < STORED_AT_ONCE ? undefined : await storing.shift();
      const sealed = vault.seal(chunk, binding(key, position));
      bytes += sealed.length;
      const adding = add(position++, sealed, spare);
      // A failure is met when this chunk is waited for.
      adding.catch(() => {});
      storing.push(adding);
      collectAfterMoving(chunk.length);
      // The embedded store answers without giving the event loop a turn.
      await setImmediate();
    }
    await Promise.all(storing);
    await checkQuota();
    if (!(await finishKept(db, key.id, vault.seal(JSON.stringify(head(position)), binding(key, 'head')))))
      throw displaced();
  }

  function opened(member: string, { id, sealed, expiresAt }: KeptRow): Stored<Head> {
    return {
      id,
      expiresAt,
      // The seal vouches for the shape.
      head: JSON.parse(vault.open(sealed, binding({ member, id }, 'head')).toString()),
      async chunk(position) {
        const [chunk] = await Promise.all([findChunk(db, id, position), setImmediate()]);
        if (!chunk) throw new ReacherError('cursor_expired', 'What was being read is no longer kept');
        collectAfterMoving(chunk.length);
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
