import type { Command } from 'commander';
import { z } from 'zod';
import { AUTH_STYLES } from '../core/connection-auth.js';
import { ReacherError } from '../core/errors.js';
import { visible } from '../core/formats/text.js';
import { CREDENTIAL_SOURCES, TESTED_WITH } from '../core/ports/http.js';
import type { Settings } from '../team/apis/connection-input.js';
import { type Api, path } from './client.js';
import { credentialCommands } from './credentials.js';
import { addFlags, type Flags, fieldsOf } from './flags.js';
import { addList, addRemove, repeated } from './nouns.js';
import { printFirstRules } from './rules.js';
import { print, warn } from './terminal.js';

const FLAGS: Flags<Settings> = {
  origin: { usage: '--origin <url>', help: 'such as https://api.example.com, with or without a base path' },
  auth: { usage: '--auth <style>', help: `${AUTH_STYLES}; bearer unless a preset says otherwise` },
  headers: {
    usage: '--header <header>',
    help: "'Name: value' to send with every request; may be repeated",
    gather: repeated,
  },
  private: { usage: '--private', help: 'let it reach private addresses' },
  via: { usage: '--via <host>', help: "the registered host from which it is dialled; '' removes it" },
  description: { usage: '--description <text>', help: "what it is for, which Claude is shown; '' removes it" },
  openapi: { usage: '--openapi <address>', help: 'the URL or path of its OpenAPI document, which Claude is shown' },
  graphql: { usage: '--graphql <path>', help: 'where it speaks GraphQL, so that queries count as reads' },
  reads: {
    usage: '--read <request>',
    help: "a request that only reads: 'POST /search'; may be repeated",
    gather: repeated,
  },
  writes: {
    usage: '--write <request>',
    help: "a request that writes: 'GET /reset'; may be repeated",
    gather: repeated,
  },
  tokenUrl: { usage: '--token-url <url>', help: 'OAuth: the token endpoint' },
  authorizeUrl: { usage: '--authorize-url <url>', help: 'oauth-code: the page that members are sent to' },
  scope: { usage: '--scope <scopes>', help: 'OAuth: separated as the provider wants them' },
  clientAuth: { usage: '--client-auth <where>', help: "OAuth: basic (the default) or body, for the client's secret" },
  parameters: {
    usage: '--param <name=value>',
    help: 'OAuth: a further parameter, such as audience; may be repeated',
    gather: repeated,
  },
  region: { usage: '--region <region>', help: 'aws: where the host name does not tell it' },
  service: { usage: '--service <service>', help: 'aws: where the host name does not tell it' },
};

const savedSchema = z.object({
  name: z.string(),
  clearedCredentials: z.number().optional(),
  warning: z.string().optional(),
});
const testedSchema = z.object({
  ok: z.boolean(),
  request: z.string(),
  credential: z.enum(CREDENTIAL_SOURCES),
  status: z.number().optional(),
  warning: z.string().optional(),
  error: z.string().optional(),
  hint: z.string().optional(),
});

export function connectionCommands(program: Command, api: Api): void {
  const connection = program.command('connection').description('APIs, and how to sign requests to them');
  addFlags(connection.command('add <name>').option('--preset <name>', 'see: reacher preset list'), FLAGS)
    .description('add a connection; it grants nothing until a rule names it')
    .action(async (name: string, { preset }: { preset?: string }, command: Command) => {
      const added = await api.call('POST', '/connections', { name, preset, ...settingsOf(command) }, savedSchema);
      print(`Added ${added.name}. Nobody can use it until a rule says so:`);
      printFirstRules(`--everyone --connection ${added.name}`);
      warn(added.warning);
    });
  addFlags(connection.command('edit <name>'), FLAGS)
    .description('change a connection; --header, --read and --write each replace their whole list')
    .option('--no-header', 'remove its default headers')
    .option('--no-read', 'remove the reads that it lists')
    .option('--no-write', 'remove the writes that it lists')
    .option('--no-private', 'take back --private')
    .action(async (name: string, _, command: Command) => {
      const { clearedCredentials, warning } = await api.call(
        'PATCH',
        path`/connections/${name}`,
        settingsOf(command),
        savedSchema,
      );
      print(`Changed ${name}.`);
      warn(warning);
      if (clearedCredentials)
        print(`Credentials deleted, since they were for its old destination: ${clearedCredentials}`);
    });
  connection
    .command('test <name>')
    .description("send a harmless request with a member's credential, under their rules")
    .option('--member <email>', "whose credential and rules; by default yours, or on the server the owner's")
    .option('--shared', 'test the shared credential, even if the member has their own')
    .option('--path <path>', "to GET instead of the preset's request")
    .action(async (name: string, flags: Record<string, unknown>) => {
      const tested = await api.call('POST', path`/connections/${name}/test`, flags, testedSchema);
      const { ok, request, status, error, hint, credential, warning } = tested;
      const how = `Tested ${TESTED_WITH[credential]}.`;
      if (!ok) throw new ReacherError('unavailable', `${request}: ${error}`, { hint: `${how} ${hint ?? ''}`.trim() });
      print(`${request}: ${status}`);
      print(warning ? `${how} Warning: ${visible(warning)}` : how);
    });
  addList(connection, api, '/connections', [
    'name',
    'origin',
    'pathPrefix',
    'via',
    'authStyle',
    'preset',
    'member',
    'source',
  ]);
  addRemove(connection, api, '/connections', 'name');

  const preset = program.command('preset').description('services that a connection can be made from');
  addList(preset, api, '/presets', ['name', 'origin', 'authStyle', 'helpUrl']);
  credentialCommands(program, api);
}

function settingsOf(command: Command): Record<string, unknown> {
  // A list is false after its --no- flag.
  const { header, read, write, param } = command.opts<Partial<Record<string, string[] | false>>>();
  return {
    ...fieldsOf(command, FLAGS),
    headers: header === false ? {} : header && pairsOf(header, ':', "Write a header as --header 'Name: value'"),
    reads: read === false ? [] : read,
    writes: write === false ? [] : write,
    parameters: param && pairsOf(param, '=', 'Write a parameter as --param name=value'),
  };
}

function pairsOf(texts: string[], separator: string, usage: string): Record<string, string> {
  return Object.fromEntries(
    texts.map((text) => {
      const at = text.indexOf(separator);
      if (at < 1) throw new ReacherError('invalid_input', usage);
      return [text.slice(0, at), text.slice(at + 1)];
    }),
  );
}
