import type { Command } from 'commander';
import { z } from 'zod';
import type { Api } from './client.js';
import { printTable } from './terminal.js';

export function switchCommands(program: Command, api: Api): void {
  program
    .command('team')
    .description("show or set the team's switches")
    .option('--own-connections <on|off>', 'let members add their own connections to public origins')
    .option('--require-totp <on|off>', 'require a second factor of local accounts')
    .option('--ask-shared-notes <on|off>', "have members approve their Claude's changes to team and group notes")
    .option(
      '--keep-output-days <days|off>',
      'keep what commands were given and printed, for members and admins to read',
    )
    .action(async (changes: Record<string, string>) => {
      const method = Object.keys(changes).length > 0 ? 'PATCH' : 'GET';
      const switches = await api.call(
        method,
        '/team',
        changes,
        z.record(z.string(), z.union([z.boolean(), z.number()])),
      );
      printTable([switches], Object.keys(switches));
    });
}
