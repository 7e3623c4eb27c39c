import { bigint, boolean, integer, pgTable, primaryKey, text, unique, uuid } from 'drizzle-orm/pg-core';
import { bytes, instant } from './columns.js';
import { memberColumn } from './team.js';

/** One row for each scope that has had notes. Writes take turns by locking it. A group's outlives the group. */
export const noteShelves = pgTable('note_shelves', {
  key: text('key').primaryKey(),
  memberId: memberColumn(),
  /** Raised by every write, so that one read tells a replica whether its copy is current. */
  version: bigint('version', { mode: 'number' }).notNull(),
  /** Closed since an admin reset its member's account, or removed its group. */
  held: boolean('held').notNull().default(false),
});

export const notes = pgTable(
  'notes',
  {
    id: uuid('id').primaryKey(),
    shelf: text('shelf')
      .notNull()
      .references(() => noteShelves.key, { onDelete: 'cascade' }),
    /** A keyed hash, since the title is sealed. A deleted note has none, which frees its title. */
    titleKey: text('title_key'),
    revision: integer('revision').notNull(),
    /** Of the latest revision, and of all that are kept. */
    bytes: integer('bytes').notNull(),
    keptBytes: integer('kept_bytes').notNull(),
    createdAt: instant('created_at').notNull(),
    /** Set when it is deleted. */
    expiresAt: instant('expires_at'),
  },
  (t) => [unique('notes_by_title').on(t.shelf, t.titleKey)],
);

export const noteRevisions = pgTable(
  'note_revisions',
  {
    noteId: uuid('note_id')
      .notNull()
      .references(() => notes.id, { onDelete: 'cascade' }),
    revision: integer('revision').notNull(),
    /** An address and no reference, so that it outlives the member. */
    author: text('author').notNull(),
    updatedAt: instant('updated_at').notNull(),
    /** The title, description and content, as JSON. */
    sealed: bytes('sealed').notNull(),
  },
  (t) => [primaryKey({ columns: [t.noteId, t.revision] })],
);
