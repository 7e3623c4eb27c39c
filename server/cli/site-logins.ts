import type { Command } from 'commander';
import { z } from 'zod';
import { type Api, path } from './client.js';
import { addList, addRemove } from './nouns.js';
import { readSecret, tell } from './terminal.js';

const storedSchema = z.object({ name: z.string(), site: z.string(), warning: z.string().optional() });

export function siteLoginCommands(program: Command, api: Api): void {
  const login = program.command('site-login').description('passwords that the browser types; they are never read back');
  login
    .command('set <name>')
    .description('store a password, read from stdin or a hidden prompt')
    .requiredOption('--site <origin>', 'the only origin on which it is typed, such as https://app.example.com')
    .requiredOption('--member <email>', 'whose it is; a site login is never shared')
    .action(async (name: string, options: { site: string; member: string }) => {
      const secret = await readSecret(`Password for ${name}`);
      const stored = await api.call('PUT', path`/site-logins/${name}`, { ...options, secret }, storedSchema);
      tell(`Stored. On ${stored.site} the browser types it for: fill @REF {{secret:${stored.name}}}`);
      if (stored.warning) tell(stored.warning);
    });
  addList(login, api, '/site-logins', ['name', 'site', 'member', 'updatedAt']).option(
    '--member <email>',
    'only theirs',
  );
  addRemove(login, api, '/site-logins', 'name').requiredOption('--member <email>', 'whose it is');
}
