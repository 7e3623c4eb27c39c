import type { Command } from 'commander';
import { z } from 'zod';
import type { Api } from './client.js';
import { addList, addRemove } from './nouns.js';
import { print, tell } from './terminal.js';

export function tokenCommands(program: Command, api: Api): void {
  const token = program.command('token').description('personal tokens for curl and scripts');
  token
    .command('create <email>')
    .description('print a new token, this once')
    .option('--admin', 'for the admin API instead of /mcp')
    .option('--name <name>', 'what it is for')
    .option('--days <days>', 'until it expires (default 90)')
    .action(async (member: string, options: object) => {
      const made = await api.call(
        'POST',
        '/tokens',
        { member, ...options },
        z.object({ token: z.string(), expiresAt: z.string() }),
      );
      print(made.token);
      if (process.stdout.isTTY) tell(`It is not shown again, and expires on ${made.expiresAt.slice(0, 10)}.`);
    });
  addList(token, api, '/tokens', ['id', 'member', 'name', 'admin', 'createdBy', 'expiresAt', 'lastUsedAt']).option(
    '--member <email>',
    "one member's",
  );
  addRemove(token, api, '/tokens', 'id');

  const grant = program.command('grant').description('OAuth clients that members have connected');
  addList(grant, api, '/grants', ['id', 'member', 'client', 'createdAt', 'lastUsedAt']).option(
    '--member <email>',
    "one member's",
  );
  addRemove(grant, api, '/grants', 'id');
}
