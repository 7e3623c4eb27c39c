import type { Command } from 'commander';
import { z } from 'zod';
import { type Api, path } from './client.js';
import { addList, addRemove, listed } from './nouns.js';
import { print, tell } from './terminal.js';

const linkSchema = z.object({ email: z.string(), link: z.string(), clearedCredentials: z.number().default(0) });

interface MemberOptions {
  role?: string;
  group?: string[];
}

export function memberCommands(program: Command, api: Api): void {
  const member = program.command('member').description('the people on the team');
  const edit = async (email: string, changes: Record<string, unknown>, done: string): Promise<void> => {
    await api.call('PATCH', path`/members/${email}`, changes, z.unknown());
    tell(`${done} ${email}.`);
  };

  member
    .command('add <email>')
    .description('invite a member; prints their link')
    .option('--role <role>', 'admin or member')
    .option('--group <group>', 'a group to join; may be repeated', listed)
    .action(async (email: string, { role, group }: MemberOptions) => {
      const invited = await api.call('POST', '/members', { email, role, groups: group }, linkSchema);
      tell(`Send ${invited.email} this link. It works once, for 7 days:`);
      print(invited.link);
    });
  member
    .command('edit <email>')
    .description("change a member's role or groups")
    .option('--role <role>', 'admin or member')
    .option('--group <group>', "all of their groups; may be repeated, and '' is none", listed)
    .action((email: string, { role, group }: MemberOptions) => edit(email, { role, groups: group }, 'Changed'));
  member
    .command('disable <email>')
    .description("end a member's access at once")
    .action((email: string) => edit(email, { disabled: true }, 'Disabled'));
  member
    .command('enable <email>')
    .description('let a disabled member sign in again')
    .action((email: string) => edit(email, { disabled: false }, 'Enabled'));
  member
    .command('reset <email>')
    .description('print a link where the member sets a new password')
    .option('--second-factor', 'also remove their authenticator app and recovery codes')
    .option('--identity', 'also forget which company account is theirs')
    .action(async (email: string, options: Record<string, boolean>) => {
      const { link, clearedCredentials } = await api.call('POST', path`/members/${email}/reset`, options, linkSchema);
      if (clearedCredentials > 0) tell(`Cleared ${clearedCredentials} of their own credentials.`);
      print(link);
    });
  const methods = ['email', 'password', 'secondFactor', 'lastCodeAt', 'recoveryCodes', 'issuers'];
  addList(member, api, '/sign-in-methods', methods, 'methods').description('show how each member signs in');
  addList(member, api, '/members', ['email', 'role', 'status', 'groups']);
  addRemove(member, api, '/members', 'email');

  const group = program.command('group').description('named sets of members, for rules');
  group
    .command('add <name>')
    .description('create a group')
    .action(async (name: string) => {
      const added = await api.call('POST', '/groups', { name }, z.object({ name: z.string() }));
      tell(`Added ${added.name}. Put a member in it with: reacher member edit EMAIL --group ${added.name}`);
    });
  addList(group, api, '/groups', ['name', 'members']);
  addRemove(group, api, '/groups', 'name');
}
