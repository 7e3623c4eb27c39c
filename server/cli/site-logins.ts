import type { Command } from 'commander';
import { z } from 'zod';
import { type Api, path } from './client.js';
import { addList, addRemove } from './nouns.js';
import { readSecret, tell } from './terminal.js';

const storedSchema = z.object({
  name: z.string(),
  site: z.string(),
  totp: z.boolean(),
  warning: z.string().optional(),
});

interface SetOptions {
  site: string;
  member: string;
  username?: string | false;
  totp?: boolean;
}

export function siteLoginCommands(program: Command, api: Api): void {
  const login = program.command('site-login').description('passwords that the browser types; they are never read back');
  login
    .command('set <name>')
    .description('store a password, read from stdin or a hidden prompt')
    .requiredOption('--site <origin>', 'the only origin on which it is typed, such as https://app.example.com')
    .requiredOption('--member <email>', 'whose it is; a site login is never shared')
    .option('--username <name>', 'for a site behind HTTP Basic, to which the browser then gives both')
    .option('--no-username', 'remove the user name, and read nothing')
    .option('--totp', 'read the seed for one-time codes (a setup key or otpauth:// link) in place of the password')
    .option('--no-totp', 'remove the seed, and read nothing')
    .action(async (name: string, { username, totp, ...options }: SetOptions) => {
      const readsPassword = totp === undefined && username !== false;
      const parts = {
        secret: readsPassword ? await readSecret(`Password for ${name}`) : undefined,
        totp: totp ? await readSecret(`Setup key for ${name}`) : totp === false ? null : undefined,
        username: username === false ? null : username,
      };
      const stored = await api.call('PUT', path`/site-logins/${name}`, { ...options, ...parts }, storedSchema);
      const code = stored.totp ? `, and a code for: fill @REF {{totp:${stored.name}}}` : '';
      tell(`Stored. On ${stored.site} the browser types it for: fill @REF {{secret:${stored.name}}}${code}`);
      if (stored.warning) tell(stored.warning);
    });
  addList(login, api, '/site-logins', ['name', 'site', 'member', 'username', 'totp', 'updatedAt']).option(
    '--member <email>',
    'only theirs',
  );
  addRemove(login, api, '/site-logins', 'name').requiredOption('--member <email>', 'whose it is');

  const saved = program.command('saved-sign-in').description("sites' cookies and storage that browser sessions keep");
  addList(saved, api, '/saved-sign-ins', ['site', 'session', 'member', 'usedAt', 'expiresAt']).option(
    '--member <email>',
    'only theirs',
  );
  addRemove(saved, api, '/saved-sign-ins', 'site')
    .requiredOption('--member <email>', 'whose it is')
    .option('--session <name>', 'only in this session');
}
