import { createHmac, hkdfSync } from 'node:crypto';
import { and, desc, eq, inArray, isNotNull, type SQL } from 'drizzle-orm';
import type { Scrubber } from '../../core/call.js';
import { foldTitle, isStoredId, NOTE_PREFIX, type Note, type Shelf } from '../../core/notes/note.js';
import {
  type Match,
  type Searchable,
  type Sighting,
  searchable,
  sightingWith,
  snippetOf,
  weigh,
} from '../../core/notes/ranking.js';
import type { Notebook } from '../../core/ports/notes.js';
import type { Vault } from '../../core/services.js';
import type { Db } from '../engine/db.js';
import { notes } from '../schema/notes.js';
import { type Copy, createCopies } from './copies.js';
import { openShelves, readHistory, readNotes, type Sealing, whyClosed } from './reads.js';
import { noteWrites } from './writes.js';

const MAX_DELETED_LISTED = 100;

/** Gives the notebook on the store or within a transaction. `list` and `search` must not be used within one. */
export type NotebookIn = (db: Db) => Notebook;

export function createNotebook(store: Db, vault: Vault, dataKey: Uint8Array): NotebookIn {
  const hashKey = Buffer.from(hkdfSync('sha256', dataKey, '', 'note titles', 32));
  const sealing: Sealing = {
    vault,
    titleKeyOf: ({ key }, title) =>
      createHmac('sha256', hashKey)
        .update(`${key} ${foldTitle(title)}`)
        .digest('base64url'),
  };
  const eachCopy = createCopies(store, vault);
  const clean = new WeakMap<Scrubber, WeakSet<Copy>>();

  /** What `take` makes of each note, most recently changed first. */
  async function gather<T>(shelves: readonly Shelf[], take: (copy: Copy, isKept: boolean) => T): Promise<T[]> {
    const taken: { value: T; time: number }[] = [];
    for (const shelf of await openShelves(store, shelves)) {
      await eachCopy(shelf, (copy, isKept) => {
        taken.push({ value: take(copy, isKept), time: copy.note.updatedAt.getTime() });
      });
    }
    return taken.sort((a, b) => b.time - a.time).map(({ value }) => value);
  }

  /** A note may hold a secret that its writer did not know of, or that was stored later. */
  function textFor(scrub: Scrubber, copy: Copy): Searchable {
    const { note, text } = copy;
    if (clean.get(scrub)?.has(copy)) return text;
    const [title, description, content] = [scrub(note.title), scrub(note.description), scrub(text.content)];
    const isClean = title === note.title && description === note.description && content === text.content;
    if (!isClean) return searchable({ title, description, content });
    clean.set(scrub, (clean.get(scrub) ?? new WeakSet()).add(copy));
    return text;
  }

  function sightingOf(copy: Copy, isKept: boolean, terms: readonly string[], scrub: Scrubber): Sighting | undefined {
    const unscrubbed = weigh(terms, copy.text);
    if (!unscrubbed) return undefined;
    const text = textFor(scrub, copy);
    const weights = text === copy.text ? unscrubbed : weigh(terms, text);
    if (!weights) return undefined;
    const { id, scope, title, author } = copy.note;
    const match = (): Match => ({ id, scope, file: NOTE_PREFIX + title, author, snippet: snippetOf(terms, text) });
    return isKept && text === copy.text ? { weights, match } : sightingWith(weights, match());
  }

  return (db) => {
    const read = async (shelves: readonly Shelf[], where: SQL): Promise<Note[]> =>
      readNotes(db, vault, await openShelves(db, shelves), where);
    return {
      closed: (shelves) => whyClosed(db, shelves),
      list: (shelves) => gather(shelves, ({ note }) => note),
      async search(shelves, terms, scrub) {
        const all = await gather(shelves, (copy, isKept) => sightingOf(copy, isKept, terms, scrub));
        return { searched: all.length, found: all.filter((it) => it !== undefined) };
      },
      byId: async (shelves, id) => (isStoredId(id) ? (await read(shelves, eq(notes.id, id)))[0] : undefined),
      titled(shelves, title) {
        const keys = shelves.map((shelf) => sealing.titleKeyOf(shelf, title));
        return read(shelves, inArray(notes.titleKey, keys));
      },
      async deleted(shelves) {
        const keys = shelves.map(({ key }) => key);
        const latest = db
          .select({ id: notes.id })
          .from(notes)
          .where(and(inArray(notes.shelf, keys), isNotNull(notes.expiresAt)))
          .orderBy(desc(notes.expiresAt))
          .limit(MAX_DELETED_LISTED);
        return read(shelves, inArray(notes.id, latest));
      },
      history: (shelf, id) => readHistory(db, vault, shelf, id),
      ...noteWrites(db, sealing),
    };
  };
}
