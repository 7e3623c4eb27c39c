import { ReacherError } from '../../core/errors.js';
import { appended, foldTitle, staleRevision } from '../../core/notes/note.js';
import { listNames } from '../../core/ports/driver.js';
import type { OneNoteRequest } from '../../core/ports/notes.js';
import type { Api } from './api.js';
import { CREATE, onGist } from './endpoints.js';
import { type Gist, gistSchema, MAX_NOTE_BYTES, revisionOf, titlesOf, type WholeGist } from './gist.js';
import type { GistReader } from './gist-reader.js';
import type { Exclusively } from './lease.js';
import { readReply } from './replies.js';

type Asked<Action> = OneNoteRequest & { action: Action };
type Fields = Record<string, unknown>;

/** One call's way to its member's gists. */
export interface GistSession {
  api: Api;
  reader: GistReader;
  exclusively: Exclusively;
}

export function createNote(
  session: GistSession,
  { title, content, description = '' }: Asked<'create'>,
): Promise<Fields> {
  return claimingTitle(session, title, async () => {
    const json = { description, public: false, files: { [title]: { content } } };
    const gist = readReply(gistSchema, await session.api.send(CREATE, { json }));
    return { id: gist.id, description: gist.description, file: title, created_at: gist.created_at };
  });
}

export async function editNote(session: GistSession, asked: Asked<'update' | 'append'>): Promise<Fields> {
  const { api, reader, exclusively } = session;
  const id = await reader.idOf(asked);
  // GitHub has no conditional update, so the read and the write are kept together by a lease.
  return exclusively(`gist ${api.base} ${id}`, async () => {
    const note = await reader.whole(await reader.gist(id, asked), asked);
    checkRevision(note, asked.revision);
    const { file, renamed } = fileMeant(note.gist, asked);
    if (!asked.content && !asked.description && !renamed) {
      throw new ReacherError('invalid_input', `The entry is already titled ${file}; give content or a description`);
    }
    const { [file]: before = '', ...others } = note.files;
    const content = asked.action === 'append' && asked.content ? appended(before, asked.content) : asked.content;
    if (Buffer.byteLength([content ?? before, ...Object.values(others)].join('')) > MAX_NOTE_BYTES) {
      throw new ReacherError('too_large', 'The entry would be larger than 10 MB', { hint: 'Create another.' });
    }

    async function write(): Promise<Fields> {
      // A file that is named with no change is deleted.
      const files = content || renamed ? { [file]: { content, filename: renamed } } : undefined;
      const reply = await api.send(onGist('PATCH', id, asked), { json: { description: asked.description, files } });
      reader.forget(id);
      const { updated_at, description } = readReply(gistSchema, reply);
      const revision = revisionOf(description, { ...others, [renamed ?? file]: content ?? before });
      return { id, updated_at, file: renamed ?? file, revision };
    }
    return renamed ? claimingTitle(session, renamed, write) : write();
  });
}

export async function deleteNote({ api, reader, exclusively }: GistSession, asked: Asked<'delete'>): Promise<Fields> {
  const id = await reader.idOf(asked);
  return exclusively(`gist ${api.base} ${id}`, async () => {
    const gist = await reader.gist(id, asked);
    const meant = asked.title ? [fileMeant(gist, asked).file] : titlesOf(gist);
    const others = Object.keys(gist.files).filter((name) => !meant.includes(name));
    if (others.length > 0 || gist.truncated) {
      throw new ReacherError('conflict', `Deleting the gist would also delete ${listNames(others)}`, {
        hint: 'Its id alone deletes a gist that holds only entries. Delete any other on GitHub.',
      });
    }
    if (asked.revision) checkRevision(await reader.whole(gist, asked), asked.revision);
    await api.send(onGist('DELETE', id, asked));
    reader.forget(id);
    return { id, deleted: true };
  });
}

function claimingTitle(
  { api, reader, exclusively }: GistSession,
  title: string,
  write: () => Promise<Fields>,
): Promise<Fields> {
  return exclusively(`title ${api.base} ${foldTitle(title)}`, async () => {
    const [taken] = await reader.titled(title);
    if (!taken) return write();
    throw new ReacherError('conflict', `An entry titled ${title} already exists`, {
      hint: 'Use update or append on it, or choose another title.',
      fields: { id: taken.id },
    });
  });
}

function checkRevision({ gist, files }: WholeGist, expected: string | undefined): void {
  if (expected !== undefined && expected !== revisionOf(gist.description, files)) throw staleRevision(expected);
}

/** An update that gives an id and a title which the gist lacks renames its one entry. */
function fileMeant(gist: Gist, asked: Asked<'update' | 'append' | 'delete'>): { file: string; renamed?: string } {
  const { action, id, title } = asked;
  const titles = titlesOf(gist);
  const exact = titles.filter((name) => name === title);
  const alike = titles.filter((name) => title === undefined || foldTitle(name) === foldTitle(title));
  const [file, another] = exact.length > 0 ? exact : alike;
  if (file && !another) return { file };
  if (action === 'update' && id && titles[0] && titles.length === 1) return { file: titles[0], renamed: title };
  const hint = `Give one of its titles: ${listNames(titles, 400)}.`;
  if (another) throw new ReacherError('invalid_input', `The gist ${gist.id} holds several entries`, { hint });
  throw new ReacherError('not_found', `The gist ${gist.id} has no entry titled ${title}`, { hint });
}
