import { randomUUID } from 'node:crypto';
import { and, desc, eq, exists, isNotNull, isNull, lte, ne, sql } from 'drizzle-orm';
import { ReacherError } from '../../core/errors.js';
import { type Note, type NoteText, type Shelf, staleRevision } from '../../core/notes/note.js';
import type { Notebook, Writer } from '../../core/ports/notes.js';
import { type Db, only } from '../engine/db.js';
import { noteRevisions, noteShelves, notes } from '../schema/notes.js';
import { bindingOf, heldShelf, readNotes, type Sealing } from './reads.js';

const MB = 1_000_000;
const MAX_CONTENT_BYTES = MB;
/** A note's oldest revisions go once it is past either of these. */
const HISTORY = { revisions: 100, bytes: 10 * MB };
const SHELF = { notes: 20_000, bytes: 50 * MB, keptBytes: 500 * MB };
const DELETED_DAYS = 30;

export function noteWrites(db: Db, sealing: Sealing): Pick<Notebook, 'create' | 'edit' | 'remove' | 'erase'> {
  /** Writes to one shelf take turns, on whichever replica they arrive. */
  function inTurn<T>(shelf: Shelf, write: (tx: Db) => Promise<T>): Promise<T> {
    const { key, memberId } = shelf;
    return db.transaction(async (tx) => {
      const rows = await tx
        .insert(noteShelves)
        .values({ key, memberId, version: 1 })
        .onConflictDoUpdate({ target: noteShelves.key, set: { version: sql`${noteShelves.version} + 1` } })
        .returning();
      if (only(rows).held) throw heldShelf(shelf);
      return write(tx);
    });
  }

  async function latest(tx: Db, shelf: Shelf, id: string, { expected }: Writer): Promise<Note> {
    const [note] = await readNotes(tx, sealing.vault, [shelf], eq(notes.id, id));
    if (!note) throw new ReacherError('not_found', 'The note was erased just now');
    if (expected !== undefined && expected !== String(note.revision)) throw staleRevision(expected);
    return note;
  }

  return {
    create: (shelf, text, author) => inTurn(shelf, (tx) => save(tx, sealing, shelf, text, author)),
    edit: (shelf, id, writer, change) =>
      inTurn(shelf, async (tx) => {
        const before = await latest(tx, shelf, id, writer);
        return save(tx, sealing, shelf, change(before), writer.author, before);
      }),
    remove: (shelf, id, writer) =>
      inTurn(shelf, async (tx) => {
        await latest(tx, shelf, id, writer);
        const expiresAt = sql`now() + make_interval(days => ${DELETED_DAYS})`;
        await tx.update(notes).set({ titleKey: null, expiresAt }).where(eq(notes.id, id));
      }),
    erase: (shelf, id) =>
      inTurn(shelf, async (tx) => {
        await tx.delete(notes).where(and(eq(notes.id, id), eq(notes.shelf, shelf.key), isNotNull(notes.expiresAt)));
      }),
  };
}

async function save(
  tx: Db,
  sealing: Sealing,
  shelf: Shelf,
  text: NoteText,
  author: string,
  before?: Note,
): Promise<Note> {
  const { title, description, content } = text;
  if (Buffer.byteLength(content) > MAX_CONTENT_BYTES) {
    throw new ReacherError('too_large', 'The note would be larger than 1 MB', { hint: 'Create another.' });
  }
  const updatedAt = new Date();
  const { id = randomUUID(), createdAt = updatedAt } = before ?? {};
  const revision = (before?.revision ?? 0) + 1;
  const titleKey = sealing.titleKeyOf(shelf, title);
  await checkTitle(tx, shelf, titleKey, id);

  const sealed = sealing.vault.seal(JSON.stringify({ title, description, content }), bindingOf(shelf, id, revision));
  const keptBytes = sealed.length + (before ? await trimHistory(tx, id, sealed.length) : 0);
  const row = { titleKey, revision, bytes: sealed.length, keptBytes, expiresAt: null };
  await tx
    .insert(notes)
    .values({ id, shelf: shelf.key, createdAt, ...row })
    .onConflictDoUpdate({ target: notes.id, set: row });
  await tx.insert(noteRevisions).values({ noteId: id, revision, author, updatedAt, sealed });
  await checkRoom(tx, shelf);
  return {
    id,
    scope: shelf.scope,
    title,
    description,
    content,
    revision,
    author,
    createdAt,
    updatedAt,
    deleted: false,
  };
}

/** The message leaves the title out, since a refusal may be recorded where admins read it. */
async function checkTitle(tx: Db, { key, scope }: Shelf, titleKey: string, id: string): Promise<void> {
  const [taken] = await tx
    .select({ id: notes.id })
    .from(notes)
    .where(and(eq(notes.shelf, key), eq(notes.titleKey, titleKey), ne(notes.id, id)));
  if (!taken) return;
  throw new ReacherError('conflict', `A note with that title already exists in ${scope}`, {
    hint: 'Update or append to that one, or choose another title.',
    fields: taken,
  });
}

/** Makes room for a new revision, and says how many bytes of the earlier ones are left. */
async function trimHistory(tx: Db, id: string, newBytes: number): Promise<number> {
  const ofNote = eq(noteRevisions.noteId, id);
  const earlier = await tx
    .select({ revision: noteRevisions.revision, bytes: sql`octet_length(${noteRevisions.sealed})`.mapWith(Number) })
    .from(noteRevisions)
    .where(ofNote)
    .orderBy(desc(noteRevisions.revision));
  let kept = 0;
  for (const [index, { revision, bytes }] of earlier.entries()) {
    if (index + 1 >= HISTORY.revisions || newBytes + kept + bytes > HISTORY.bytes) {
      await tx.delete(noteRevisions).where(and(ofNote, lte(noteRevisions.revision, revision)));
      break;
    }
    kept += bytes;
  }
  return kept;
}

async function checkRoom(tx: Db, { key, scope }: Shelf): Promise<void> {
  const live = isNull(notes.expiresAt);
  const used = only(
    await tx
      .select({
        notes: sql`count(*) filter (where ${live})`.mapWith(Number),
        bytes: sql`sum(${notes.bytes}) filter (where ${live})`.mapWith(Number),
        keptBytes: sql`sum(${notes.keptBytes})`.mapWith(Number),
      })
      .from(notes)
      .where(eq(notes.shelf, key)),
  );
  if (used.notes > SHELF.notes || used.bytes > SHELF.bytes) {
    const hint = 'Delete notes that are no longer needed.';
    throw new ReacherError('too_large', `The scope ${scope} is full: it holds 20,000 notes or 50 MB`, { hint });
  }
  if (used.keptBytes > SHELF.keptBytes) {
    const hint = 'Delete notes that are no longer needed, then erase them under Notes in the console.';
    throw new ReacherError('too_large', `The scope ${scope} holds 500 MB with history and deleted notes`, { hint });
  }
}

/** Closes or opens the notes of a scope, and says whether there are any. */
export async function holdNotes(db: Db, { key }: Shelf, held: boolean): Promise<boolean> {
  const hasNotes = exists(db.select().from(notes).where(eq(notes.shelf, key)));
  const where = and(eq(noteShelves.key, key), held ? hasNotes : eq(noteShelves.held, true));
  return (await db.update(noteShelves).set({ held }).where(where).returning()).length > 0;
}
