import { z } from 'zod';
import { flag, line } from '../../core/input.js';
import { NOTE_PREFIX, noteSchema, revisionSchema } from '../../core/notes/note.js';
import { rank, termsOf } from '../../core/notes/ranking.js';
import { query } from '../operation.js';
import { byId, inScope, noSuchRevision, noteWithId, revisionNumber, shelvesFor } from './shelves.js';

const MAX_MATCHES = 50;

/** A person reads notes as they were written. */
const unscrubbed = (text: string): string => text;

export const listNotes = query({
  name: 'note.list',
  summary: 'List the stored notes that you may see, most recently changed first',
  route: 'GET /notes',
  who: 'member',
  input: inScope.extend({ deleted: flag.default(false).describe('The last 100 deleted ones instead') }),
  output: z.array(noteSchema.omit({ content: true })),
  async read(context, { scope, deleted }) {
    const notebook = context.notebookIn(context.db);
    const shelves = await shelvesFor(context, scope);
    if (!deleted) return notebook.list(shelves);
    return (await notebook.deleted(shelves)).map(({ content: _, ...note }) => note);
  },
});

export const closedNotes = query({
  name: 'note.closed',
  summary: 'Say why some of your notes are closed, if any are',
  who: 'member',
  input: z.object({}),
  output: z.string().optional(),
  read: async (context) => context.notebookIn(context.db).closed(await shelvesFor(context)),
});

export const searchNotes = query({
  name: 'note.search',
  summary: `Find the ${MAX_MATCHES} stored notes that best match some words`,
  route: 'POST /notes/search',
  who: 'member',
  input: inScope.extend({ query: line(256) }),
  output: z.array(
    z.object({ id: z.string(), scope: z.string(), title: z.string(), author: z.string(), snippet: z.string() }),
  ),
  async read(context, input) {
    const shelves = await shelvesFor(context, input.scope);
    const found = await context.notebookIn(context.db).search(shelves, termsOf(input.query), unscrubbed);
    return rank([found])
      .slice(0, MAX_MATCHES)
      .map(({ match }) => match())
      .map(({ file, author = '', ...match }) => ({ ...match, title: file.slice(NOTE_PREFIX.length), author }));
  },
});

export const showNote = query({
  name: 'note.show',
  summary: 'Show a stored note, or one of its earlier revisions',
  route: 'GET /notes/:id',
  who: 'member',
  input: byId.extend({ revision: revisionNumber.optional() }),
  output: noteSchema.extend({ latest: z.number().describe('The latest revision') }),
  async read(context, { id, revision }) {
    const { shelf, note } = await noteWithId(context, id);
    const history = revision ? await context.notebookIn(context.db).history(shelf, id) : [note];
    const shown = history.find((it) => it.revision === (revision ?? note.revision));
    if (!shown) throw noSuchRevision(revision);
    return { ...note, ...shown, latest: note.revision };
  },
});

export const noteHistory = query({
  name: 'note.history',
  summary: "List a stored note's revisions, newest first",
  route: 'GET /notes/:id/revisions',
  who: 'member',
  input: byId,
  output: z.array(revisionSchema.omit({ content: true }).extend({ characters: z.number() })),
  async read(context, { id }) {
    const { shelf } = await noteWithId(context, id);
    const history = await context.notebookIn(context.db).history(shelf, id);
    return history.map(({ content, ...revision }) => ({ ...revision, characters: content.length }));
  },
});
