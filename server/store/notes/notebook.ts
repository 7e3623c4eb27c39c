import { createHmac, hkdfSync } from 'node:crypto';
import { and, desc, eq, inArray, isNotNull, type SQL } from 'drizzle-orm';
import type { Scrubber } from '../../core/call.js';
import { foldTitle, isStoredId, NOTE_PREFIX, type Note, type Shelf } from '../../core/notes/note.js';
import { type Searchable, type Sighting, searchable, snippetOf, weigh } from '../../core/notes/ranking.js';
import type { Notebook } from '../../core/ports/notes.js';
import type { Vault } from '../../core/services.js';
import type { Db } from '../engine/db.js';
import { notes } from '../schema/notes.js';
import { type Copy, createCopies, newestFirst } from './copies.js';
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
  const copiesOf = createCopies(store, vault);
  const scrubbed = new WeakMap<Scrubber, WeakMap<Copy, Searchable>>();

  async function copiesOn(shelves: readonly Shelf[]): Promise<Copy[]> {
    let copies: Copy[] = [];
    for (const shelf of await openShelves(store, shelves)) copies = copies.concat(await copiesOf(shelf));
    return copies.sort(newestFirst);
  }

  /** A note may hold a secret that its writer did not know of, or that was stored later. */
  function textFor(scrub: Scrubber, copy: Copy): Searchable {
    const texts = scrubbed.get(scrub) ?? new WeakMap<Copy, Searchable>();
    scrubbed.set(scrub, texts);
    const known = texts.get(copy);
    if (known) return known;
    const { note } = copy;
    const clean = { title: scrub(note.title), description: scrub(note.description), content: scrub(note.content) };
    const isSame =
      clean.title === note.title && clean.description === note.description && clean.content === note.content;
    const text = isSame ? copy.text : searchable(clean);
    texts.set(copy, text);
    return text;
  }

  function sightingOf(copy: Copy, terms: readonly string[], scrub: Scrubber): Sighting | undefined {
    const unscrubbed = weigh(terms, copy.text);
    if (!unscrubbed) return undefined;
    const text = textFor(scrub, copy);
    const weights = text === copy.text ? unscrubbed : weigh(terms, text);
    const { id, scope, title, author } = copy.note;
    const match = () => ({ id, scope, file: NOTE_PREFIX + title, author, snippet: snippetOf(terms, text) });
    return weights && { weights, match };
  }

  return (db) => {
    const read = async (shelves: readonly Shelf[], where: SQL): Promise<Note[]> =>
      readNotes(db, vault, await openShelves(db, shelves), where);
    return {
      closed: (shelves) => whyClosed(db, shelves),
      list: async (shelves) => (await copiesOn(shelves)).map(({ note }) => note),
      async search(shelves, terms, scrub) {
        const copies = await copiesOn(shelves);
        const found = copies.map((copy) => sightingOf(copy, terms, scrub)).filter((it) => it !== undefined);
        return { searched: copies.length, found };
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
