import type { Command } from 'commander';
import { z } from 'zod';
import type { FlatRule } from '../team/rules/rule-input.js';
import { type Api, path } from './client.js';
import { addFlags, type Flags, fieldsOf } from './flags.js';
import { addList, addRemove, listed, repeated } from './nouns.js';
import { print, warn } from './terminal.js';

const FLAGS: Flags<Omit<FlatRule, 'effect'>> = {
  member: { heading: 'Audience:', usage: '--member <email>', help: 'one member' },
  group: { usage: '--group <group>', help: "a group's members" },
  everyone: { usage: '--everyone', help: 'every member' },
  connection: { heading: 'An API:', usage: '--connection <name>', help: 'see: reacher connection list' },
  methods: { usage: '--method <method>', help: 'may be repeated', gather: listed },
  path: { usage: '--path <glob>', help: '* is one segment, ** any number' },
  host: { heading: 'Machines:', usage: '--host <glob>', help: 'a name glob, or tag:x' },
  login: { usage: '--login <user>', help: "without it, an allow or an ask opens the host's default login only" },
  command: { usage: '--command <pattern>', help: "a program and its leading words, such as 'systemctl status'" },
  dirs: { usage: '--dir <path>', help: 'an allowed directory; may be repeated', gather: repeated },
  site: {
    heading: 'The browser:',
    usage: '--site <origin>',
    help: "an origin, *.example.com, or '*' for any public site",
  },
  reads: { heading: 'Options:', usage: '--reads', help: 'on an allow for an API or machines: only what reads' },
  sudo: { usage: '--sudo', help: 'with --reads on machines: reads behind sudo too' },
  adminApproval: {
    usage: '--admin-approval',
    help: 'on an ask: only an admin other than the caller may approve',
  },
  for: { usage: '--for <time>', help: 'end by itself after 30m, 2h or 7d; a timed allow beats the asks' },
  until: { usage: '--until <time>', help: 'end by itself at a time, such as 2027-01-31T18:00Z' },
};

/** Prints the two rules that we recommend for a new target. */
export function printFirstRules(flags: string): void {
  print(`  reacher rule add allow ${flags} --reads   # reads run`);
  print(`  reacher rule add ask ${flags}             # the rest asks`);
}

const storedSchema = z.object({ id: z.string(), sentence: z.string(), warning: z.string().optional() });

function printStored({ id, sentence, warning }: z.infer<typeof storedSchema>): void {
  print(`${id}  ${sentence}`);
  warn(warning);
}

export function ruleCommands(program: Command, api: Api): void {
  const rule = program.command('rule').description('who may do what');
  addFlags(rule.command('add'), FLAGS)
    .description('add a rule for one audience and one target')
    .argument('<effect>', 'allow, ask or deny')
    .action(async (effect: string, _, command: Command) => {
      printStored(await api.call('POST', '/rules', { effect, ...fieldsOf(command, FLAGS) }, storedSchema));
    });
  addFlags(rule.command('edit <id>').option('--effect <effect>', 'allow, ask or deny'), FLAGS)
    .description("change a rule in one step; --method and --dir each give their whole list, and '' clears a field")
    .option('--no-reads', 'take back --reads')
    .option('--no-sudo', 'take back --sudo')
    .option('--no-admin-approval', 'take back --admin-approval')
    .action(async (id: string, { effect }: { effect?: string }, command: Command) => {
      printStored(await api.call('PATCH', path`/rules/${id}`, { effect, ...fieldsOf(command, FLAGS) }, storedSchema));
    });
  rule
    .command('check <email> <tool> [arguments...]')
    .description('say whether a call would be allowed, and why; arguments are NAME=VALUE')
    .action(async (member: string, tool: string, pairs: string[]) => {
      const input = { member, tool, arguments: Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2))) };
      const { verdict, reason, hint } = await api.call(
        'POST',
        '/rules/check',
        input,
        z.object({ verdict: z.string(), reason: z.string(), hint: z.string().optional() }),
      );
      print(`${verdict}: ${reason}`);
      if (hint) print(hint);
    });
  addList(rule, api, '/rules', ['id', 'effect', 'sentence', 'timeLeft', 'source', 'problem', 'warning'])
    .option('--member <email>', 'those that name one member')
    .option('--host <name>', 'those that match one host')
    .option('--connection <name>', 'those on one connection');
  addRemove(rule, api, '/rules', 'id');
}
