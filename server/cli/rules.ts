import type { Command } from 'commander';
import { z } from 'zod';
import type { Api } from './client.js';
import { addList, addRemove, listed, repeated } from './nouns.js';
import { print } from './terminal.js';

export function ruleCommands(program: Command, api: Api): void {
  const rule = program.command('rule').description('who may do what');
  rule
    .command('add')
    .description('add a rule for one audience and one target')
    .argument('<effect>', 'allow, ask or deny')
    .optionsGroup('Audience:')
    .option('--member <email>', 'one member')
    .option('--group <group>', "a group's members")
    .option('--everyone', 'every member')
    .optionsGroup('An API:')
    .option('--connection <name>', 'see: reacher connection list')
    .option('--method <method>', 'may be repeated', listed)
    .option('--path <glob>', '* is one segment, ** any number')
    .optionsGroup('Machines:')
    .option('--host <glob>', 'a name glob, or tag:x')
    .option('--login <user>', "without it, an allow covers the host's default login only")
    .option('--command <pattern>', "a program and its leading words, such as 'systemctl status'")
    .option('--dir <path>', 'an allowed directory; may be repeated', repeated)
    .optionsGroup('The browser:')
    .option('--site <origin>', "an origin, *.example.com, or '*' for any public site")
    .optionsGroup('Options:')
    .option('--admin-approval', 'on an ask: only an admin other than the caller may approve')
    .action(async (effect: string, { method, dir, ...options }: { method?: string[]; dir?: string[] }) => {
      const input = { effect, ...options, methods: method, dirs: dir };
      const { id, sentence } = await api.call(
        'POST',
        '/rules',
        input,
        z.object({ id: z.string(), sentence: z.string() }),
      );
      print(`${id}  ${sentence}`);
    });
  rule
    .command('check <email> <tool> [arguments...]')
    .description('say whether a call would be allowed, and why; arguments are NAME=VALUE')
    .action(async (member: string, tool: string, pairs: string[]) => {
      const input = { member, tool, arguments: Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2))) };
      const { verdict, reason } = await api.call(
        'POST',
        '/rules/check',
        input,
        z.object({ verdict: z.string(), reason: z.string() }),
      );
      print(`${verdict}: ${reason}`);
    });
  addList(rule, api, '/rules', ['id', 'effect', 'sentence', 'source']).option(
    '--member <email>',
    'those that name one member',
  );
  addRemove(rule, api, '/rules', 'id');
}
