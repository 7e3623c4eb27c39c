import { promisify } from 'node:util';
import { constants, deflate, inflate } from 'node:zlib';
import { ReacherError } from '../../core/errors.js';
import type { Vault } from '../../core/services.js';
import type { Db } from '../../store/engine/db.js';
import { CHUNK_BYTES, createShelf, inChunks } from '../kept/shelf.js';
import type { Source } from './source.js';

/** A kept result opens only for the member and the tool that it was made for. */
export interface Key {
  id: string;
  member: string;
  tool: string;
}

export interface Kept {
  put(key: Key, source: Source): Promise<void>;
  get(key: Key): Promise<Source>;
}

export function createKept(db: Db, vault: Vault): Kept {
  const shelf = createShelf<{ size: number }>(db, vault);
  const keyOf = ({ member, tool, id }: Key): { member: string; id: string } => ({ member, id: `${tool}/${id}` });
  return {
    async put(key, source) {
      const packed = await promisify(deflate)(pack(source), { level: constants.Z_BEST_SPEED, chunkSize: 1 << 18 });
      await shelf.put(keyOf(key), inChunks([packed]), () => ({ size: packed.length }));
    },
    async get(key) {
      const kept = await shelf.get(keyOf(key));
      if (!kept) {
        throw new ReacherError('cursor_expired', 'Nothing is kept under this cursor for you and this tool', {
          hint: 'A result is kept for an hour, or until many newer ones replace it. Without cursor the call runs again.',
        });
      }
      const chunks: Buffer[] = [];
      while (chunks.length * CHUNK_BYTES < kept.head.size) chunks.push(await kept.chunk(chunks.length));
      return unpack(await promisify(inflate)(Buffer.concat(chunks), { chunkSize: 1 << 18 }));
    },
  };
}

/** JSON, which has no line end, and then the body as it is: escaping a large one would hold up the main thread. */
function pack({ body, ...rest }: Source): string {
  return `${JSON.stringify({ ...rest, kind: body?.kind })}\n${body?.text ?? ''}`;
}

/** The seal vouches for the shape. */
function unpack(bytes: Buffer): Source {
  const end = bytes.indexOf('\n');
  const { kind, ...rest } = JSON.parse(bytes.toString('utf8', 0, end));
  return { ...rest, body: kind && { kind, text: bytes.toString('utf8', end + 1) } };
}
