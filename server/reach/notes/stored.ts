import { ReacherError } from '../../core/errors.js';
import {
  appended,
  foldTitle,
  type Heading,
  NOTE_PREFIX,
  type Note,
  type NoteText,
  type Shelf,
} from '../../core/notes/note.js';
import type { ListedNote, Notebook, NoteFields, OneNoteRequest } from '../../core/ports/notes.js';

type Asked<Action> = OneNoteRequest & { action: Action };

export function bareTitle(title: string): string {
  return title.slice(NOTE_PREFIX.length);
}

/** A stored note has the fields that a gist has, and its last author. */
export function listed({ id, scope, title, description, author, createdAt, updatedAt }: Heading): ListedNote {
  const times = { created_at: createdAt.toISOString(), updated_at: updatedAt.toISOString() };
  return { id, scope, description, files: [NOTE_PREFIX + title], author, ...times };
}

export async function createStored(
  notebook: Notebook,
  shelf: Shelf,
  asked: Asked<'create'>,
  author: string,
): Promise<NoteFields> {
  const { title, content, description = '' } = asked;
  const { id, scope, created_at } = listed(
    await notebook.create(shelf, { title: bareTitle(title), description, content }, author),
  );
  return { id, scope, description, file: title, author, created_at };
}

export async function answerStored(
  notebook: Notebook,
  { shelf, note }: { shelf: Shelf; note: Note },
  asked: Exclude<OneNoteRequest, { action: 'create' }>,
  author: string,
): Promise<NoteFields> {
  const { id, scope } = note;
  if (asked.action !== 'update' && asked.title && !isTitled(note, asked.title)) {
    const hint = `Its title is ${NOTE_PREFIX}${note.title}.`;
    throw new ReacherError('not_found', `The note ${id} is not titled ${asked.title}`, { hint });
  }
  if (asked.action === 'get') {
    const { files: _, ...fields } = listed(note);
    return { ...fields, revision: String(note.revision), files: { [NOTE_PREFIX + note.title]: note.content } };
  }
  const writer = { author, expected: asked.revision };
  if (asked.action === 'delete') {
    await notebook.remove(shelf, id, writer);
    return { id, scope, deleted: true };
  }
  const { title, revision, updatedAt } = await notebook.edit(shelf, id, writer, (latest) => changed(latest, asked));
  return {
    id,
    scope,
    updated_at: updatedAt.toISOString(),
    file: NOTE_PREFIX + title,
    author,
    revision: String(revision),
  };
}

function isTitled(note: Note, title: string): boolean {
  return foldTitle(note.title) === foldTitle(bareTitle(title));
}

/** An update that gives an id and another title renames the note. */
function changed(latest: Note, { action, id, title, content, description }: Asked<'update' | 'append'>): NoteText {
  if (latest.deleted) throw new ReacherError('not_found', 'The note was deleted just now');
  const renamed = action === 'update' && id && title && !isTitled(latest, title) ? bareTitle(title) : undefined;
  if (!content && !description && !renamed) {
    throw new ReacherError('invalid_input', 'The note has that title already; give content or a description');
  }
  return {
    title: renamed ?? latest.title,
    description: description ?? latest.description,
    content: action === 'append' && content ? appended(latest.content, content) : (content ?? latest.content),
  };
}
