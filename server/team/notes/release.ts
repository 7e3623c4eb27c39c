import { z } from 'zod';
import { emailSchema, groupSchema } from '../../core/member.js';
import { groupShelf, ownShelf } from '../../core/notes/note.js';
import { allGroups } from '../../store/members.js';
import { holdNotes } from '../../store/notes/writes.js';
import { change } from '../operation.js';
import { notFound, onlyLocally, subjectOf } from '../subject.js';

const released = z.object({ released: z.boolean().describe('False if they were not closed') });

export const releaseNotes = change({
  name: 'note.release',
  summary: "Open a member's own notes again after an admin reset their account; only for the local CLI",
  route: 'POST /members/:email/notes/release',
  who: 'admin',
  input: z.object({ email: emailSchema }),
  output: released,
  async change(context, { email }) {
    onlyLocally(context.actor);
    const { id } = await subjectOf(context, email);
    return { result: { released: await holdNotes(context.db, ownShelf(id), false) }, target: email };
  },
});

export const releaseGroupNotes = change({
  name: 'note.release_group',
  summary: 'Open to a group the notes of an earlier group of that name, which was removed',
  route: 'POST /groups/:name/notes/release',
  who: 'admin',
  input: z.object({ name: groupSchema }),
  output: released,
  async change({ db }, { name }) {
    // Otherwise they would open to whoever makes the group next, which a company sign-in can do.
    if (!(await allGroups(db)).some((group) => group.name === name)) throw notFound(`group ${name}`, 'group');
    return { result: { released: await holdNotes(db, groupShelf(name), false) }, target: name };
  },
});
