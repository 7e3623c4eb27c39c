import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import { GISTS, isShared, isStoredId, type Note, type Shelf, shelfNamed, shelvesOf } from '../../core/notes/note.js';
import type { Gists, Notebook, NoteRequest, OneNoteRequest } from '../../core/ports/notes.js';
import { bareTitle } from './stored.js';

/** Where a request looks. */
export interface Places {
  shelves: Shelf[];
  /** Those on which a title or an id is looked up. */
  searched: Shelf[];
  gists: boolean;
  /** Whether a new note goes there. One without a scope never goes to gists that colleagues can read. */
  createsGist: boolean;
}

/** Where the one note of a request lies, or is to lie. */
export type Place =
  | { in: 'gists' }
  | { in: 'store'; shelf: Shelf; note?: Note }
  /** Several stored notes have the title, or none has and there are no gists to look in. */
  | { in: 'doubt'; notes: Note[] };

export function placesOf({ scope }: NoteRequest, gists: Gists, call: Call): Places {
  if (scope === GISTS) return { shelves: [], searched: [], gists: true, createsGist: true };
  const { member, askedByAnother } = call.access;
  const shelves = scope ? [shelfNamed(shelvesOf(member), scope)] : shelvesOf(member);
  const searched = askedByAnother ? shelves.filter(isShared) : shelves;
  const hasGists = !scope && gists.isSetUp(call);
  return { shelves, searched, gists: hasGists, createsGist: hasGists && !gists.areShared(call) };
}

/** Reads only the store: GitHub is not asked before the call is judged. */
export async function placeOf(request: OneNoteRequest, places: Places, notebook: Notebook): Promise<Place> {
  const { shelves, searched, gists, createsGist } = places;
  const [first] = shelves;
  if (!first) return { in: 'gists' };
  if (request.action === 'create') return createsGist ? { in: 'gists' } : { in: 'store', shelf: first };
  const notes =
    request.id === undefined
      ? await notebook.titled(searched, bareTitle(request.title))
      : [(await notebook.byId(searched, request.id)) ?? []].flat().filter(({ deleted }) => !deleted);
  const [note, another] = notes;
  if (note && !another) return { in: 'store', shelf: shelfNamed(shelves, note.scope), note };
  return !note && gists && !isStoredId(request.id ?? '') ? { in: 'gists' } : { in: 'doubt', notes };
}

/** No scope wins over another, or a colleague could catch a member's writes by taking the title of their note. */
export function ambiguous(title: string | undefined, scopes: readonly string[]): ReacherError {
  return new ReacherError('conflict', `${scopes.length} notes are titled ${title}`, {
    hint: `Give the scope of the one that you mean: ${scopes.join(', ')}.`,
  });
}
