import { groupSchema } from '../../../core/member.js';
import type { Audience } from '../../../core/rule.js';
import { listGroups } from '../../../team/people/groups.js';
import { listMembers } from '../../../team/people/members.js';
import type { Read } from '../../../team/team.js';
import type { Options } from '../../forms/fields.js';
import { mistakesAt } from '../../forms/mistakes.js';

export const AUDIENCE_TYPED = "Type a member's email address, a group's name, or everyone.";

export function optionOf(audience: Audience): string {
  if (audience.kind === 'everyone') return 'everyone';
  return audience.kind === 'group' ? `group:${audience.group}` : `member:${audience.member}`;
}

export async function audienceOptions(read: Read): Promise<Options> {
  const [groups, members] = [await read(listGroups), await read(listMembers)];
  return [
    ['everyone', 'Everyone'],
    ...groups.map(({ name }): [string, string] => [`group:${name}`, `Group ${name}`]),
    ...members.map(({ email }): [string, string] => [`member:${email}`, email]),
  ];
}

/** The fields that name a rule's audience, from one of `audienceOptions` or what was typed for one. */
export async function audienceOf(read: Read, typed = ''): Promise<Record<string, string | boolean>> {
  const text = typed.trim().toLowerCase();
  if (text === 'everyone') return { everyone: true };
  const name = text.replace(/^(member|group): */, '');
  const [kind, value] = name.includes('@') ? ['member', name] : ['group', groupSchema.safeParse(name).data ?? name];
  // A mistyped group would be created, and a deny on it would then bind nobody.
  if ((await audienceOptions(read)).some(([option]) => option === `${kind}:${value}`)) return { [kind]: value };
  throw mistakesAt({ audience: name ? `There is no ${kind} ${value}` : 'Fill this in' }, 'invalid_input');
}
