import type { Action } from '../action.js';
import type { Call, Scrubber } from '../call.js';
import type { Heading, Note, NoteText, Revision, Shelf } from '../notes/note.js';
import type { Sightings } from '../notes/ranking.js';

/** A note, by its id or by its title with the prefix. */
export type NoteName = { id: string; title?: string } | { id?: undefined; title: string };

export type NoteEdit = NoteName & { content?: string; description?: string; revision?: string };

export type OneNoteRequest =
  | { action: 'create'; title: string; content: string; description?: string }
  | ({ action: 'get' } & NoteName)
  | ({ action: 'update' | 'append' } & NoteEdit)
  | ({ action: 'delete'; revision?: string } & NoteName);

export type NoteRequest = { scope?: string } & (
  | { action: 'list' }
  | { action: 'search'; query: string }
  | OneNoteRequest
);

/** The fields that an action's result has. */
export type NoteFields = Record<string, unknown>;

export interface NotesPort {
  answer(request: NoteRequest): Promise<NoteFields>;
}

export interface ListedNote {
  id: string;
  scope: string;
  description: string | null;
  files: string[];
  author?: string;
  created_at: string;
  updated_at: string;
}

/** The notes that live in a member's secret gists. */
export interface Gists {
  /** Whether the member has a GitHub connection that is open to them, and a credential for it. */
  isSetUp(call: Call): boolean;
  /** Whether that credential is the team's, so that every colleague has the same gists. */
  areShared(call: Call): boolean;
  /** Everything that a request will send. */
  actionsOf(request: NoteRequest, call: Call): Action[];
  list(call: Call): Promise<ListedNote[]>;
  search(terms: readonly string[], call: Call): Promise<Sightings>;
  answer(request: OneNoteRequest, call: Call): Promise<NoteFields>;
}

/** Who writes, and the revision that they expect to be the latest, if they name one. */
export interface Writer {
  author: string;
  expected?: string;
}

/** The notes that live sealed in the store. It checks no one's rights: a caller passes only their own shelves. */
export interface Notebook {
  /** Why some of these shelves are left out of every read, if any are. */
  closed(shelves: readonly Shelf[]): Promise<string | undefined>;
  /** Most recently changed first. */
  list(shelves: readonly Shelf[]): Promise<Heading[]>;
  /** `scrub` is applied before matching, so that a query cannot spell out a secret. Pass the same function each time. */
  search(shelves: readonly Shelf[], terms: readonly string[], scrub: Scrubber): Promise<Sightings>;
  /** A deleted note is found too. */
  byId(shelves: readonly Shelf[], id: string): Promise<Note | undefined>;
  titled(shelves: readonly Shelf[], title: string): Promise<Note[]>;
  deleted(shelves: readonly Shelf[]): Promise<Note[]>;
  /** Newest first. */
  history(shelf: Shelf, id: string): Promise<Revision[]>;
  create(shelf: Shelf, text: NoteText, author: string): Promise<Note>;
  /** `change` gets the latest revision, while no other write can come between. A deleted note comes back. */
  edit(shelf: Shelf, id: string, writer: Writer, change: (latest: Note) => NoteText): Promise<Note>;
  remove(shelf: Shelf, id: string, writer: Writer): Promise<void>;
  /** Erases a deleted note and its history at once. */
  erase(shelf: Shelf, id: string): Promise<void>;
}
