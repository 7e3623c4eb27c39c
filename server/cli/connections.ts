import type { Command } from 'commander';
import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { type Api, path } from './client.js';
import { addList, addRemove, repeated } from './nouns.js';
import { print, readSecret, tell } from './terminal.js';

export function connectionCommands(program: Command, api: Api): void {
  const connection = program.command('connection').description('APIs, and how to sign requests to them');
  connection
    .command('add <name>')
    .description('add a connection; it grants nothing until a rule names it')
    .option('--origin <url>', 'such as https://api.example.com')
    .option('--auth <style>', 'bearer (the default), basic, header:NAME, query:NAME or none')
    .option('--header <header>', "'Name: value' to send with every request; may be repeated", repeated)
    .option('--private', 'let it reach private addresses')
    .action(async (name: string, { header = [], ...options }: { header?: string[] }) => {
      const headers = Object.fromEntries(header.map(splitHeader));
      const added = await api.call(
        'POST',
        '/connections',
        { name, ...options, headers },
        z.object({ name: z.string() }),
      );
      print(`Added ${added.name}. Nobody can use it until a rule says so:`);
      print(`  reacher rule add allow --everyone --connection ${added.name}`);
    });
  addList(connection, api, '/connections', ['name', 'origin', 'pathPrefix', 'auth', 'source']);
  addRemove(connection, api, '/connections', 'name');

  const credential = program.command('credential').description('secrets for connections; they are never read back');
  const whose = (command: Command): Command =>
    command.option('--member <email>', "this member's own").option('--shared', 'for every member who has none');
  whose(credential.command('set <connection>'))
    .description('store a secret, read from stdin or a hidden prompt')
    .action(async (name: string, options: { member?: string; shared?: boolean }) => {
      if (!options.member && !options.shared)
        throw new ReacherError('invalid_input', 'Give --member EMAIL or --shared');
      const secret = await readSecret(`Secret for ${name}`);
      await api.call('PUT', path`/credentials/${name}`, { ...options, secret }, z.unknown());
      tell('Stored.');
    });
  addList(credential, api, '/credentials', ['connection', 'member', 'shared', 'updatedAt']);
  whose(addRemove(credential, api, '/credentials', 'connection'));
}

function splitHeader(header: string): [string, string] {
  const colon = header.indexOf(':');
  if (colon < 1) throw new ReacherError('invalid_input', "Write a header as --header 'Name: value'");
  return [header.slice(0, colon), header.slice(colon + 1)];
}
