import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { omissible } from '../../core/input.js';
import { type Note, type Shelf, scopeSchema, sharedShelves, shelfNamed, shelvesOf } from '../../core/notes/note.js';
import { allGroups } from '../../store/members.js';
import type { Context } from '../operation.js';
import { notFound } from '../subject.js';

export const inScope = z.object({ scope: omissible(scopeSchema).describe("me, team or a group's name") });
export const byId = z.object({ id: z.string().trim().toLowerCase().max(100) });
export const revisionNumber = z.coerce.number().int().positive();

/** What the actor may read and write. The CLI on the server has every shared scope, and nobody's own. */
export async function shelvesFor({ actor, db }: Context, scope?: string): Promise<Shelf[]> {
  const shelves = actor.member ? shelvesOf(actor.member) : sharedShelves((await allGroups(db)).map(({ name }) => name));
  return scope ? [shelfNamed(shelves, scope)] : shelves;
}

/** A note that is another's is said not to exist. */
export async function noteWithId(context: Context, id: string): Promise<{ shelf: Shelf; note: Note }> {
  const shelves = await shelvesFor(context);
  const note = await context.notebookIn(context.db).byId(shelves, id);
  if (!note) throw notFound('such note', 'note');
  return { shelf: shelfNamed(shelves, note.scope), note };
}

export function noSuchRevision(revision: number | undefined): ReacherError {
  return new ReacherError('not_found', `The note has no revision ${revision}, or it is no longer kept`);
}
