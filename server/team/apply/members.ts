import { ReacherError } from '../../core/errors.js';
import type { Member } from '../../core/member.js';
import { allGroups, allMembers } from '../../store/members.js';
import { allRules } from '../../store/rules.js';
import { addGroup, removeGroup } from '../people/groups.js';
import { addMember, editMember, removeMember } from '../people/members.js';
import { changedFields, writeMember } from './entries.js';
import type { TeamFile } from './file.js';
import type { Pass } from './pass.js';

/** Naming a group on a member or in a rule is as good as listing it. */
function groupsIn({ groups = [], members = [], rules = [] }: TeamFile): Set<string> {
  const inRules = rules.flatMap(({ audience }) => (audience.kind === 'group' ? audience.group : []));
  return new Set([...groups, ...members.flatMap((it) => it.groups), ...inRules]);
}

export async function applyGroups(pass: Pass, file: TeamFile): Promise<void> {
  const stored = new Set((await allGroups(pass.context.db)).map(({ name }) => name));
  for (const name of groupsIn(file)) {
    if (stored.has(name)) continue;
    await pass.perform(addGroup, { name });
    pass.report('add', 'group', name);
  }
}

/** A group that a remaining member or rule names stays: removing it would change them too. */
export async function pruneGroups(pass: Pass, file: TeamFile): Promise<void> {
  if (!file.groups) return;
  const wanted = groupsIn(file);
  const inRules = new Set((await allRules(pass.context.db)).map(({ audience: it }) => it.kind === 'group' && it.group));
  for (const { name, members } of await allGroups(pass.context.db)) {
    if (wanted.has(name)) continue;
    const inUse = members.length > 0 || inRules.has(name);
    if (inUse) pass.report('keep', 'group', name, ['a member or a rule names it']);
    else await pass.extra('group', name, file.groups, () => pass.perform(removeGroup, { name }));
  }
}

export async function applyMembers(pass: Pass, { members }: TeamFile): Promise<void> {
  const stored = new Map((await allMembers(pass.context.db)).map((member) => [member.email, member]));
  // Admins come first, so that one can take over from another whatever the file's order.
  for (const admins of [true, false]) {
    await pass.each('members', members, async ({ email, role, groups, disabled }) => {
      if ((role === 'admin' && !disabled) !== admins) return;
      const before = stored.get(email);
      if (before) return update(pass, before, { role, groups, disabled });
      const { link, ...added } = await pass.perform(addMember, { email, role, groups });
      const member = disabled ? await pass.perform(editMember, { email, disabled }) : added;
      if (!disabled) pass.invites.push({ email, link });
      pass.report('add', 'member', email, changedFields(undefined, writeMember(member)));
    });
  }
}

async function update(
  pass: Pass,
  before: Member,
  { role, groups, disabled }: Pick<Member, 'role' | 'groups'> & { disabled?: boolean },
): Promise<void> {
  const { email } = before;
  const status = (disabled ?? before.status === 'disabled') ? 'disabled' : 'active';
  const details = changedFields(writeMember(before), writeMember({ ...before, role, groups, status }));
  if (details.length > 0) {
    if (role !== 'admin' || disabled) refuseSelf(pass, email);
    await pass.perform(editMember, { email, role: role === before.role ? undefined : role, groups, disabled });
    pass.report('change', 'member', email, details);
  }
  if (status === 'disabled' && disabled === undefined) {
    pass.report('keep', 'member', email, ['stays disabled; "disabled: false" enables them']);
  }
}

export async function pruneMembers(pass: Pass, { members }: TeamFile): Promise<void> {
  const wanted = new Set(members?.map(({ email }) => email));
  for (const { email, owner } of await allMembers(pass.context.db)) {
    if (wanted.has(email) || owner) continue;
    await pass.extra('member', email, members, () => {
      refuseSelf(pass, email);
      return pass.perform(removeMember, { email });
    });
  }
}

/** Stepping down would also void the invite links that this very run prints. */
function refuseSelf({ context }: Pass, email: string): void {
  if (context.actor.member?.email !== email) return;
  throw new ReacherError('conflict', `This would take away your own admin rights, ${email}`, {
    hint: 'List yourself with "role: admin", or have another admin apply the file.',
  });
}
