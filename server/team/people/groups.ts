import { z } from 'zod';
import { groupSchema } from '../../core/member.js';
import { groupShelf } from '../../core/notes/note.js';
import { allGroups, deleteGroup, ensureGroup } from '../../store/members.js';
import { heldAmong } from '../../store/notes/reads.js';
import { holdNotes } from '../../store/notes/writes.js';
import { change, query } from '../operation.js';
import { notFound, nothing, removed } from '../subject.js';

const named = z.strictObject({ name: groupSchema });

export const listGroups = query({
  name: 'group.list',
  summary: 'List the groups and their members',
  route: 'GET /groups',
  who: 'admin',
  input: nothing,
  output: z.array(
    z.object({
      name: z.string(),
      members: z.array(z.string()),
      notesClosed: z.boolean().describe('An earlier group of this name left notes, which are closed until released'),
    }),
  ),
  async read({ db }) {
    const groups = await allGroups(db);
    const held = new Set(
      (
        await heldAmong(
          db,
          groups.map(({ name }) => groupShelf(name)),
        )
      ).map(({ key }) => key),
    );
    return groups.map((group) => ({ ...group, notesClosed: held.has(groupShelf(group.name).key) }));
  },
});

export const addGroup = change({
  name: 'group.add',
  summary: 'Create a group; naming one on a member or in a rule does so too',
  route: 'POST /groups',
  who: 'admin',
  input: named,
  output: z.object({ name: z.string() }),
  async change({ db }, { name }) {
    await ensureGroup(db, name);
    return { result: { name }, target: name };
  },
});

export const removeGroup = change({
  name: 'group.remove',
  summary: 'Remove a group and the rules that name it; its notes are kept, closed',
  route: 'DELETE /groups/:name',
  who: 'admin',
  input: named,
  output: removed,
  async change({ db }, { name }) {
    if (!(await deleteGroup(db, name))) throw notFound(`group ${name}`, 'group');
    await holdNotes(db, groupShelf(name), true);
    return { result: { removed: name }, target: name };
  },
});
