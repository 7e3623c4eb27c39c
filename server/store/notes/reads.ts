import { and, desc, eq, gt, inArray, isNull, or, type SQL, sql } from 'drizzle-orm';
import { ReacherError } from '../../core/errors.js';
import type { Note, NoteText, Revision, Shelf } from '../../core/notes/note.js';
import type { Vault } from '../../core/services.js';
import type { Db } from '../engine/db.js';
import { noteRevisions, noteShelves, notes } from '../schema/notes.js';

export interface Sealing {
  vault: Vault;
  titleKeyOf(shelf: Shelf, title: string): string;
}

/** A revision opens only in its own place, so no edit of the tables can move it to another scope. */
export function bindingOf(shelf: Shelf, id: string, revision: number): string[] {
  return ['note', shelf.key, id, String(revision)];
}

/** The seal vouches for the shape. */
function opened(vault: Vault, shelf: Shelf, row: typeof noteRevisions.$inferSelect): Revision {
  const { noteId, revision, author, updatedAt, sealed } = row;
  const text: NoteText = JSON.parse(vault.open(sealed, bindingOf(shelf, noteId, revision)).toString());
  return { ...text, revision, author, updatedAt };
}

export async function readNotes(db: Db, vault: Vault, shelves: readonly Shelf[], where?: SQL): Promise<Note[]> {
  const byKey = new Map(shelves.map((shelf) => [shelf.key, shelf]));
  const unexpired = or(isNull(notes.expiresAt), gt(notes.expiresAt, sql`now()`));
  const rows = await db
    .select({ note: notes, latest: noteRevisions })
    .from(notes)
    .innerJoin(noteRevisions, and(eq(noteRevisions.noteId, notes.id), eq(noteRevisions.revision, notes.revision)))
    .where(and(inArray(notes.shelf, [...byKey.keys()]), unexpired, where));
  return rows.flatMap(({ note: { id, shelf: key, createdAt, expiresAt }, latest }) => {
    const shelf = byKey.get(key);
    return shelf ? { id, scope: shelf.scope, ...opened(vault, shelf, latest), createdAt, deleted: !!expiresAt } : [];
  });
}

export async function readHistory(db: Db, vault: Vault, shelf: Shelf, id: string): Promise<Revision[]> {
  const rows = await db
    .select()
    .from(noteRevisions)
    .where(eq(noteRevisions.noteId, id))
    .orderBy(desc(noteRevisions.revision));
  return rows.map((row) => opened(vault, shelf, row));
}

/** Those of the shelves that have had notes. One that is held is left out, or is an error if no other was asked for. */
export async function openShelves(db: Db, shelves: readonly Shelf[]): Promise<(Shelf & { version: number })[]> {
  const keys = shelves.map(({ key }) => key);
  const rows = await db.select().from(noteShelves).where(inArray(noteShelves.key, keys));
  const [first, ...others] = shelves;
  if (first && others.length === 0 && rows[0]?.held) throw heldShelf(first);
  return shelves.flatMap((shelf) => {
    const row = rows.find(({ key }) => key === shelf.key);
    return row && !row.held ? { ...shelf, version: row.version } : [];
  });
}

export async function heldAmong(db: Db, shelves: readonly Shelf[]): Promise<Shelf[]> {
  const keys = shelves.map(({ key }) => key);
  const rows = await db
    .select()
    .from(noteShelves)
    .where(and(inArray(noteShelves.key, keys), eq(noteShelves.held, true)));
  const held = new Set(rows.map(({ key }) => key));
  return shelves.filter(({ key }) => held.has(key));
}

export async function whyClosed(db: Db, shelves: readonly Shelf[]): Promise<string | undefined> {
  const reasons = (await heldAmong(db, shelves)).map(heldShelf).map(({ message, hint }) => `${message}. ${hint}`);
  return reasons.join(' ') || undefined;
}

export function heldShelf({ memberId, scope }: Shelf): ReacherError {
  if (memberId) {
    return new ReacherError('forbidden', 'Your own notes are closed, because an admin has reset your account', {
      hint: 'None is lost. Whoever runs the server opens them again there with: reacher note release YOUR_EMAIL',
    });
  }
  return new ReacherError(
    'forbidden',
    `The notes of ${scope} are closed, because an earlier group of that name wrote them`,
    {
      hint: 'None is lost. An admin can open them to this group in the console, under Members.',
    },
  );
}
