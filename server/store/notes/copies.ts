import { and, eq, inArray, isNull } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { bytesHeldBy } from '../../core/budget.js';
import type { Heading, Shelf } from '../../core/notes/note.js';
import { type Searchable, searchable } from '../../core/notes/ranking.js';
import type { Vault } from '../../core/services.js';
import type { Db } from '../engine/db.js';
import { notes } from '../schema/notes.js';
import { readNotes } from './reads.js';

/** Over all shelves. Notes beyond this are read from the store for each search. */
const MAX_BYTES = 32 * 1024 * 1024;
/** What a note takes beside its text. */
const NOTE_BYTES = 600;
const READ_AT_ONCE = { notes: 500, bytes: 1_000_000 };

/** A note in memory, which is never changed: a new revision gets a new one. */
export interface Copy {
  note: Heading;
  text: Searchable;
  bytes: number;
}

type Versioned = Shelf & { version: number };
/** A copy that is not kept must not be held on to. */
type Visit = (copy: Copy, isKept: boolean) => void;

/** The database cannot search what is sealed, so each replica keeps the shelves in use opened, as far as they fit. */
export function createCopies(
  db: Db,
  vault: Vault,
  maxBytes = MAX_BYTES,
): (shelf: Versioned, visit: Visit) => Promise<void> {
  /** Only a shelf that is here whole has a version. */
  const known = new LRUCache<string, { version?: number; copies: Copy[] }>({ maxSize: maxBytes });
  let lastRefresh: Promise<unknown> = Promise.resolve();

  /** Opens only the notes that are not in memory as they are now. */
  async function* current(shelf: Shelf): AsyncGenerator<Copy[]> {
    const earlier = new Map(known.get(shelf.key)?.copies.map((copy) => [copy.note.id, copy]));
    const live = and(eq(notes.shelf, shelf.key), isNull(notes.expiresAt));
    const rows = await db
      .select({ id: notes.id, revision: notes.revision, bytes: notes.bytes })
      .from(notes)
      .where(live);
    const isKnown = ({ id, revision }: (typeof rows)[number]): boolean => earlier.get(id)?.note.revision === revision;
    const changed = rows.filter((row) => !isKnown(row));
    yield rows.filter(isKnown).flatMap(({ id }) => earlier.get(id) ?? []);
    earlier.clear();

    let [ids, bytes]: [string[], number] = [[], 0];
    for (const row of changed) {
      bytes += row.bytes;
      if (ids.push(row.id) < READ_AT_ONCE.notes && bytes < READ_AT_ONCE.bytes && row !== changed.at(-1)) continue;
      const read = await readNotes(db, vault, [shelf], and(live, inArray(notes.id, ids)));
      yield read.map(({ content, ...note }) => copyOf(note, content));
      [ids, bytes] = [[], 0];
    }
  }

  async function refresh({ version, ...shelf }: Versioned, visit: Visit): Promise<void> {
    const copies: Copy[] = [];
    let [size, isWhole] = [1, true];
    for await (const batch of current(shelf)) {
      for (const copy of batch) {
        isWhole &&= size + copy.bytes <= maxBytes;
        if (isWhole) size += copy.bytes;
        if (isWhole) copies.push(copy);
        visit(copy, isWhole);
      }
      // This makes other shelves give way as this one grows.
      known.set(shelf.key, { copies }, { size });
    }
    if (isWhole) known.set(shelf.key, { version, copies }, { size });
  }

  function visitKept({ key, version }: Versioned, visit: Visit): boolean {
    const kept = known.get(key);
    if (kept?.version !== version) return false;
    for (const copy of kept.copies) visit(copy, true);
    return true;
  }

  return async (shelf, visit) => {
    if (visitKept(shelf, visit)) return;
    // Shelves are read one at a time, which bounds what is in memory beside the cache.
    const refreshing = lastRefresh.then(() => (visitKept(shelf, visit) ? undefined : refresh(shelf, visit)));
    lastRefresh = refreshing.catch(() => {});
    await refreshing;
  };
}

function copyOf(note: Heading, content: string): Copy {
  const text = searchable({ ...note, content });
  const folded = text.body === content ? 0 : bytesHeldBy(text.body);
  return { note, text, bytes: NOTE_BYTES + 2 * bytesHeldBy(text.head) + bytesHeldBy(content) + folded };
}
