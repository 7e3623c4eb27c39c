import { and, eq, inArray, isNull } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import type { Note, Shelf } from '../../core/notes/note.js';
import { type Searchable, searchable } from '../../core/notes/ranking.js';
import type { Vault } from '../../core/services.js';
import type { Db } from '../engine/db.js';
import { notes } from '../schema/notes.js';
import { readNotes } from './reads.js';

/** Over all shelves. The fullest one fits, and each character is held twice. */
const MAX_CHARS = 64_000_000;
/** What a note takes beside its text. */
const NOTE_CHARS = 300;
const READ_AT_ONCE = { notes: 500, bytes: 2_000_000 };

/** A note in memory, which is never changed: a new revision gets a new one. */
export interface Copy {
  note: Note;
  text: Searchable;
}

/** The database cannot search what is sealed, so each replica keeps the shelves in use opened. */
export type CopiesOf = (shelf: Shelf & { version: number }) => Promise<Copy[]>;

export function createCopies(db: Db, vault: Vault): CopiesOf {
  const known = new LRUCache<string, { version: number; copies: Copy[] }>({ maxSize: MAX_CHARS });
  const reading = new Map<string, Promise<Copy[]>>();

  /** Opens only the notes that have changed. */
  async function refresh(shelf: Shelf, version: number): Promise<Copy[]> {
    const earlier = new Map(known.get(shelf.key)?.copies.map((copy) => [copy.note.id, copy]));
    const live = and(eq(notes.shelf, shelf.key), isNull(notes.expiresAt));
    const rows = await db
      .select({ id: notes.id, revision: notes.revision, bytes: notes.bytes })
      .from(notes)
      .where(live);
    const copies: Copy[] = [];
    let [ids, bytes]: [string[], number] = [[], 0];
    async function readChanged(): Promise<void> {
      const changed = ids.length > 0 ? await readNotes(db, vault, [shelf], and(live, inArray(notes.id, ids))) : [];
      for (const note of changed) copies.push({ note, text: searchable(note) });
      [ids, bytes] = [[], 0];
    }
    for (const row of rows) {
      const copy = earlier.get(row.id);
      if (copy?.note.revision === row.revision) {
        copies.push(copy);
        continue;
      }
      bytes += row.bytes;
      if (ids.push(row.id) >= READ_AT_ONCE.notes || bytes >= READ_AT_ONCE.bytes) await readChanged();
    }
    await readChanged();
    copies.sort(newestFirst);
    const size = copies.reduce((sum, { note }) => sum + note.content.length + NOTE_CHARS, 1);
    known.set(shelf.key, { version, copies }, { size });
    return copies;
  }

  return async ({ version, ...shelf }) => {
    const current = known.get(shelf.key);
    if (current?.version === version) return current.copies;
    const key = `${shelf.key} ${version}`;
    const copies = reading.get(key) ?? refresh(shelf, version).finally(() => reading.delete(key));
    reading.set(key, copies);
    return copies;
  };
}

export function newestFirst(a: Pick<Copy, 'note'>, b: Pick<Copy, 'note'>): number {
  return b.note.updatedAt.getTime() - a.note.updatedAt.getTime();
}
