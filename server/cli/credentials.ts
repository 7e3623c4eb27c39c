import type { Command } from 'commander';
import { z } from 'zod';
import { fieldSchema } from '../core/credential-fields.js';
import { ReacherError } from '../core/errors.js';
import { type Api, path } from './client.js';
import { addList, addRemove } from './nouns.js';
import { readSecret, tell } from './terminal.js';

const formSchema = z.object({
  fields: z.array(fieldSchema),
  help: z.string().nullable(),
  helpUrl: z.string().nullable(),
});

const storedSchema = z.object({ warning: z.string().optional() });

export function credentialCommands(program: Command, api: Api): void {
  const credential = program.command('credential').description('secrets for connections; they are never read back');
  const whose = (command: Command): Command =>
    command.option('--member <email>', "this member's own").option('--shared', 'for every member who has none');
  whose(credential.command('set <connection>'))
    .description('store a secret from hidden prompts or stdin; several values go one a line, as NAME=value or as JSON')
    .action(async (name: string, options: { member?: string; shared?: boolean }) => {
      if (!options.member && !options.shared)
        throw new ReacherError('invalid_input', 'Give --member EMAIL or --shared');
      const given = process.stdin.isTTY ? { fields: await askFor(api, name) } : { secret: await readSecret(name) };
      const { warning } = await api.call('PUT', path`/credentials/${name}`, { ...options, ...given }, storedSchema);
      tell(`Stored.${warning ? ` ${warning}` : ''}`);
    });
  addList(credential, api, '/credentials', ['connection', 'member', 'shared', 'updatedAt']);
  whose(addRemove(credential, api, '/credentials', 'connection'));
}

async function askFor(api: Api, connection: string): Promise<Record<string, string>> {
  const { fields, help, helpUrl } = await api.call('GET', path`/credentials/${connection}`, {}, formSchema);
  if (help) tell(`${help} ${helpUrl ?? ''}`);
  const values: Record<string, string> = {};
  for (const { name, label, optional } of fields)
    values[name] = await readSecret(optional ? `${label} (optional)` : label);
  return values;
}
