import type { NoteRequest } from '../../core/ports/github.js';
import { revisionOf, titlesOf } from './gist.js';
import { searchNotes } from './note-search.js';
import { createNote, type Desk, deleteNote, editNote } from './note-writes.js';

export async function answerNotes(desk: Desk, asked: NoteRequest): Promise<Record<string, unknown>> {
  const { api, reader } = desk;
  switch (asked.action) {
    case 'list': {
      const gists = (await reader.list()).map((gist) => {
        const { id, description, created_at, updated_at } = gist;
        return { id, description, files: titlesOf(gist), created_at, updated_at };
      });
      return { count: gists.length, gists };
    }
    case 'get': {
      const { gist, files } = await reader.whole(await reader.gist(await reader.idOf(asked), asked), asked);
      const { id, description, created_at, updated_at } = gist;
      return { id, description, created_at, updated_at, revision: revisionOf(description, files), files };
    }
    case 'search':
      return searchNotes(reader, api.call, asked.query);
    case 'create':
      return createNote(desk, asked);
    case 'update':
    case 'append':
      return editNote(desk, asked);
    case 'delete':
      return deleteNote(desk, asked);
  }
}
