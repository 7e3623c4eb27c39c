import { z } from 'zod';
import { groupSchema } from '../../core/member.js';
import { allGroups, deleteGroup, ensureGroup } from '../../store/members.js';
import { change, query } from '../operation.js';
import { notFound, nothing, removed } from '../subject.js';

const named = z.strictObject({ name: groupSchema });

export const listGroups = query({
  name: 'group.list',
  summary: 'List the groups and their members',
  route: 'GET /groups',
  who: 'admin',
  input: nothing,
  output: z.array(z.object({ name: z.string(), members: z.array(z.string()) })),
  read: ({ db }) => allGroups(db),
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
  summary: 'Remove a group and the rules that name it',
  route: 'DELETE /groups/:name',
  who: 'admin',
  input: named,
  output: removed,
  async change({ db }, { name }) {
    if (!(await deleteGroup(db, name))) throw notFound(`group ${name}`, 'group');
    return { result: { removed: name }, target: name };
  },
});
