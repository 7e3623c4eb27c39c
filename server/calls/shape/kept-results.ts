import type { Call } from '../../core/call.js';
import { loggable, ReacherError } from '../../core/errors.js';
import type { Lens } from '../../core/payload.js';
import type { Log, Vault } from '../../core/services.js';
import type { Db } from '../../store/engine/db.js';
import { createChunkStore } from '../kept/sealed-chunks.js';
import { fingerprint } from './cursor.js';
import type { Index } from './excerpt.js';
import type { Outside } from './outside.js';
import type { Task } from './task.js';

/** A kept result opens only for the member and the tool that it was made for. */
export interface Key {
  call: Call;
  tool: string;
  id: string;
  lens: Lens;
}

export interface Found {
  input: Task['input'];
  chunk: Outside['chunk'];
  /** The size of the source, if that is what was found. */
  chars?: number;
}

/** A result is kept as its source. Each large view of it that has been paged has an index beside that. */
export interface Kept {
  keeper(key: Key): Pick<Outside, 'keepSource' | 'keepIndex'>;
  /** The index of the key's view if there is one and `readsOn`, and otherwise the source. */
  find(key: Key, readsOn: boolean): Promise<Found>;
}

export function createKept(db: Db, vault: Vault, log: Log): Kept {
  const sources = createChunkStore<{ blocks: number; chars: number }>(db, vault);
  const indexes = createChunkStore<Index>(db, vault);
  const sourceKey = ({ call, tool, id }: Key) => ({ member: call.access.member.id, id: `${tool}/${id}` });
  const indexKey = (key: Key) => sourceKey({ ...key, id: `${key.id}/${fingerprint(key.lens)}` });

  function took({ call }: Key, keeping: Promise<void>): Promise<boolean> {
    return keeping.then(
      () => true,
      (error: unknown) => {
        log.error({ call: call.id, error: loggable(error) }, 'a result could not be kept');
        return false;
      },
    );
  }

  return {
    keeper: (key) => ({
      keepSource: (blocks, chars) =>
        took(
          key,
          sources.put(sourceKey(key), blocks, (count) => ({ blocks: count, chars })),
        ),
      keepIndex: (index, blocks) =>
        took(
          key,
          indexes.put(indexKey(key), blocks, () => index),
        ),
    }),
    async find(key, readsOn) {
      // The source is looked up in any case, so that an index made later does not prolong its hour.
      const [source, index] = await Promise.all([sources.get(sourceKey(key)), readsOn && indexes.get(indexKey(key))]);
      if (!source) {
        throw new ReacherError('cursor_expired', 'Nothing is kept under this cursor for you and this tool', {
          hint: 'A result is kept for an hour, or until many newer ones replace it. Without cursor the call runs again.',
        });
      }
      if (index) return { input: { index: index.head }, chunk: index.chunk };
      return { input: source.head, chunk: source.chunk, chars: source.head.chars };
    },
  };
}
