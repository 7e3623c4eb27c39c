import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { actorName } from '../../core/member.js';
import {
  isShared,
  type Note,
  noteSchema,
  refuseSecrets,
  scopeSchema,
  shelfNamed,
  titleSchema,
} from '../../core/notes/note.js';
import type { Writer } from '../../core/ports/notes.js';
import { readAccess } from '../../store/access.js';
import { theOwner } from '../../store/members.js';
import { type AuditNote, type Context, change } from '../operation.js';
import { removed } from '../subject.js';
import { byId, noSuchRevision, noteWithId, revisionNumber, shelvesFor } from './shelves.js';

const textSchema = z.object({
  title: titleSchema,
  description: z.string().trim().max(256),
  content: z.string().refine((text) => text.trim() !== '', 'must not be blank'),
});
const unlessChanged = byId.extend({
  revision: revisionNumber.optional().describe('Refuse the change unless this is the latest revision'),
});
const written = noteSchema.omit({ content: true });

function writerOf({ actor }: Context, revision: number | undefined): Writer {
  return { author: actorName(actor), expected: revision?.toString() };
}

async function screen({ actor, db, environment, secretsOf }: Context, text: object): Promise<void> {
  const member = actor.member ?? (await theOwner(db));
  const access = member && (await readAccess(db, environment, member.id));
  if (access) refuseSecrets(text, (it) => secretsOf(access).scrub(it) !== it);
}

/** Admins read the audit log, so it does not name a member's own notes. */
function recordOf(note: Note): AuditNote {
  const { id, revision, scope, title } = note;
  return { target: `notes:${scope}`, detail: { id, revision, summary: isShared(note) ? title : undefined } };
}

function done(note: Note): AuditNote & { result: z.infer<typeof written> } {
  const { content: _, ...result } = note;
  return { result, ...recordOf(note) };
}

export const addNote = change({
  name: 'note.add',
  summary: 'Store a note',
  route: 'POST /notes',
  who: 'member',
  input: textSchema.partial({ description: true }).extend({ scope: scopeSchema }).strict(),
  output: written,
  async change(context, { scope, description = '', ...text }) {
    const shelf = shelfNamed(await shelvesFor(context), scope);
    await screen(context, { ...text, description });
    return done(await context.notebookIn(context.db).create(shelf, { ...text, description }, actorName(context.actor)));
  },
});

export const editNote = change({
  name: 'note.edit',
  summary: "Change a stored note's title, description or content",
  route: 'PATCH /notes/:id',
  who: 'member',
  input: unlessChanged.extend(textSchema.partial().shape).strict(),
  output: written,
  async change(context, { id, revision, ...text }) {
    if (Object.keys(text).length === 0) throw new ReacherError('invalid_input', 'Give a title, description or content');
    const { shelf } = await noteWithId(context, id);
    await screen(context, text);
    const note = await context.notebookIn(context.db).edit(shelf, id, writerOf(context, revision), (latest) => {
      if (latest.deleted)
        throw new ReacherError('conflict', 'The note has been deleted', { hint: 'Restore it first.' });
      const { title = latest.title, description = latest.description, content = latest.content } = text;
      return { title, description, content };
    });
    return done(note);
  },
});

export const restoreNote = change({
  name: 'note.restore',
  summary: 'Bring back an earlier revision or a deleted note, as a new revision',
  route: 'POST /notes/:id/restore',
  who: 'member',
  input: unlessChanged.extend({ from: revisionNumber.optional().describe('The latest, unless given') }).strict(),
  output: written,
  async change(context, { id, revision, from }) {
    const notebook = context.notebookIn(context.db);
    const { shelf, note } = await noteWithId(context, id);
    if (!from && !note.deleted) throw new ReacherError('conflict', 'The note is not deleted: name a revision');
    const earlier = (await notebook.history(shelf, id)).find((it) => it.revision === (from ?? note.revision));
    if (!earlier) throw noSuchRevision(from);
    await screen(context, earlier);
    return done(await notebook.edit(shelf, id, writerOf(context, revision), () => earlier));
  },
});

export const removeNote = change({
  name: 'note.remove',
  summary: 'Delete a stored note; it can be restored for 30 days',
  route: 'DELETE /notes/:id',
  who: 'member',
  input: unlessChanged,
  output: removed,
  async change(context, { id, revision }) {
    const { shelf, note } = await noteWithId(context, id);
    if (!note.deleted) await context.notebookIn(context.db).remove(shelf, id, writerOf(context, revision));
    return { result: { removed: id }, ...recordOf(note) };
  },
});

export const eraseNote = change({
  name: 'note.erase',
  summary: 'Erase a deleted note and its history at once',
  route: 'POST /notes/:id/erase',
  who: 'member',
  input: byId,
  output: removed,
  async change(context, { id }) {
    const { shelf, note } = await noteWithId(context, id);
    if (!note.deleted)
      throw new ReacherError('conflict', 'Only a deleted note can be erased', { hint: 'Delete it first.' });
    await context.notebookIn(context.db).erase(shelf, id);
    return { result: { removed: id }, ...recordOf(note) };
  },
});
