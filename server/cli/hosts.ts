import type { Command } from 'commander';
import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { visible } from '../core/formats/text.js';
import type { Host } from '../core/host.js';
import { type Api, path } from './client.js';
import { addFlags, type Flags, fieldsOf } from './flags.js';
import { hostImportCommand } from './host-import.js';
import { hostTestCommand } from './host-test.js';
import { addList, addRemove, listed } from './nouns.js';
import { printFirstRules } from './rules.js';
import { sshAuthorityCommand } from './ssh-ca.js';
import { print, readSecret, tell, warn } from './terminal.js';

const FLAGS: Flags<Omit<Host, 'name'>> = {
  address: { usage: '--address <address>', help: 'its host name or IP address' },
  port: { usage: '--port <port>', help: 'its SSH port; 22 for a new host' },
  login: { usage: '--login <user>', help: 'the login of a call that names none' },
  os: { usage: '--os <os>', help: 'posix or windows; posix for a new host' },
  tags: { usage: '--tag <tag>', help: 'for rules and calls to name it by; may be repeated', gather: listed },
  via: { usage: '--via <host>', help: 'the registered host through which it is reached' },
  description: { usage: '--description <text>', help: 'what it is for, which Claude is shown' },
  legacyAlgorithms: { usage: '--legacy-algorithms', help: 'also offer the weak algorithms of old equipment' },
};

const named = z.object({ name: z.string() });
const savedSchema = named.extend({ warning: z.string().optional() });
const keySchema = z.object({ publicKey: z.string() });

export function hostCommands(program: Command, api: Api): void {
  const host = program.command('host').description('machines that run an SSH server');
  registerCommands(host, api);
  hostKeyCommands(host, api);
  memberKeyCommand(program, api);
  sshAuthorityCommand(program, api);

  const job = program.command('job').description('commands that outlasted their call');
  addList(job, api, '/jobs', ['id', 'member', 'host', 'login', 'status', 'exitCode', 'startedAt']).option(
    '--member <email>',
    "only this member's",
  );
  job
    .command('output <id>')
    .description('print the start and the latest output of a job of your own')
    .action(async (id: string) => {
      const streams = z.object({ stdout: z.string(), stderr: z.string() });
      const { stdout, stderr } = await api.call('GET', path`/jobs/${id}/output`, {}, streams);
      process.stdout.write(visible(stdout));
      process.stderr.write(visible(stderr));
    });
  job
    .command('stop <id>')
    .alias('remove')
    .description('kill a running job')
    .action(async (id: string) => {
      const { status } = await api.call('POST', path`/jobs/${id}/stop`, {}, z.object({ status: z.string() }));
      tell(status === 'stopping' ? `Stopping ${id}.` : `${id} had ended already.`);
    });
}

function registerCommands(host: Command, api: Api): void {
  addFlags(host.command('add <name>'), FLAGS)
    .description('register a host; it grants nothing until a rule names it')
    .action(async (name: string, _, command: Command) => {
      const added = await api.call('POST', '/hosts', { name, ...fieldsOf(command, FLAGS) }, savedSchema);
      print(`Added ${added.name}. Nobody can use it until a rule says so, and the host lets them in:`);
      printFirstRules(`--member EMAIL --host ${added.name}`);
      print('  reacher ssh-ca          # for every member');
      print('  reacher ssh-key EMAIL   # or for one');
      warn(added.warning);
    });
  addFlags(host.command('edit <name>'), FLAGS)
    .description("change a host; --tag gives all of its tags, and '' clears a field")
    .option('--no-legacy-algorithms', 'take back --legacy-algorithms')
    .action(async (name: string, _, command: Command) => {
      const reply = savedSchema.extend({ clearedCredentials: z.number() });
      const { warning, clearedCredentials } = await api.call(
        'PATCH',
        path`/hosts/${name}`,
        fieldsOf(command, FLAGS),
        reply,
      );
      tell(`Changed ${name}.`);
      if (clearedCredentials > 0) tell(`Credentials deleted with the old route: ${clearedCredentials}.`);
      warn(warning);
    });
  hostImportCommand(host, api);
  hostTestCommand(host, api);
  addList(host, api, '/hosts', ['name', 'address', 'port', 'login', 'via', 'os', 'tags', 'fingerprint', 'offered']);
  addRemove(host, api, '/hosts', 'name');
}

function hostKeyCommands(host: Command, api: Api): void {
  host
    .command('pin <name> <key...>')
    .alias('accept')
    .description("pin a host's or device's key, or accept a changed one: its SHA256 fingerprint or public key")
    .action(async (name: string, words: string[]) => {
      const reply = named.extend({ fingerprint: z.string() });
      const pin = await api.call('PUT', path`/host-keys/${name}`, { key: words.join(' ') }, reply);
      tell(`Pinned ${pin.fingerprint} for ${pin.name}.`);
    });
  host
    .command('unpin <name>')
    .description('forget a pinned key, so that the next one shown is pinned')
    .action(async (name: string) => {
      await api.call('DELETE', path`/host-keys/${name}`, {}, z.unknown());
      tell(`Forgot the key of ${name}.`);
    });
  const columns = ['name', 'via', 'fingerprint', 'offered', 'pinnedBy', 'pinnedAt'];
  addList(host, api, '/host-keys', columns, 'keys').description("list the pinned keys, tailnet devices' too");
}

function memberKeyCommand(program: Command, api: Api): void {
  program
    .command('ssh-key <email>')
    .description("print a member's public key, for authorized_keys")
    .option('--import', 'first replace their key with the private key on stdin')
    .option('--rotate', 'first delete their stored key, so that a new one is made')
    .action(async (email: string, options: { import?: boolean; rotate?: boolean }) => {
      const route = path`/ssh-keys/${email}`;
      if (options.import && options.rotate) throw new ReacherError('invalid_input', 'Give --import or --rotate');
      if (options.import && process.stdin.isTTY) {
        throw new ReacherError('invalid_input', `Give the key on stdin: reacher ssh-key ${email} --import < FILE`);
      }
      if (options.import) await api.call('PUT', route, { privateKey: await readSecret('Private key') }, keySchema);
      if (options.rotate) await api.call('DELETE', route, {}, z.unknown());
      print((await api.call('GET', route, {}, keySchema)).publicKey);
    });
}
