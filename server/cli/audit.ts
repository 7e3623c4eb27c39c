import { readFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { z } from 'zod';
import { messageOf, ReacherError, systemCode } from '../core/errors.js';
import { type Api, path } from './client.js';
import { addList, rowsSchema } from './nouns.js';
import { print, printJson, printTable } from './terminal.js';

const verificationSchema = z.object({
  ok: z.boolean(),
  rows: z.number(),
  chains: z.number(),
  breaks: rowsSchema,
});

export function auditCommands(program: Command, api: Api): void {
  const audit = program.command('audit').description('the record of calls, sign-ins and changes');
  withFilters(addList(audit, api, '/audit', ['id', 'at', 'member', 'action', 'target', 'verdict', 'outcome']))
    .option('--before <id>', 'the page after this row')
    .option('--limit <rows>', 'at most this many (default 1000)');
  audit
    .command('show <id>')
    .description('print one row in full')
    .action(async (id: string) => printJson(await api.call('GET', path`/audit/rows/${id}`, {}, z.unknown())));
  audit
    .command('transcript <id>')
    .description("print what a row's command was given and printed; the reading is recorded")
    .action(async (id: string) =>
      printJson(await api.call('GET', path`/audit/rows/${id}/transcript`, {}, z.unknown())),
    );
  withFilters(audit.command('export').description('stream every matching row to stdout'))
    .option('--format <format>', 'jsonl (default) or csv')
    .action(async (options: Record<string, unknown>) => copyOut(await api.open('GET', '/audit/export', options)));
  audit
    .command('checkpoint')
    .description('print the end of each chain; keep it elsewhere, for verify')
    .action(async () => printJson(await api.call('GET', '/audit/checkpoint', {}, z.unknown())));
  audit
    .command('verify')
    .description('look for edited, removed and reordered rows; exits 1 on a break')
    .option('--checkpoint <file>', 'also look for a tail cut off since this checkpoint')
    .action(async ({ checkpoint: file }: { checkpoint?: string }) => {
      const checkpoint = file === undefined ? undefined : await readCheckpoint(file);
      const { ok, rows, chains, breaks } = await api.call('POST', '/audit/verify', { checkpoint }, verificationSchema);
      if (ok) return print(`The audit log is intact: ${rows} rows in ${chains} chains.`);
      printTable(breaks, ['chain', 'seq', 'id', 'problem']);
      throw new ReacherError('conflict', 'The audit log is broken: it was changed outside Reacher.');
    });
}

function withFilters(command: Command): Command {
  return command
    .option('--member <email>', "one member's")
    .option('--action <name>', 'a tool, or an event such as rule.add')
    .option('--target <words>', 'a host, tag, connection or site')
    .option('--host <name>', 'one host or connection, by its whole name')
    .option('--text <words>', 'words anywhere in the row, or the id of a call')
    .option('--verdict <verdict>', 'allow, ask or deny')
    .option(
      '--outcome <outcome>',
      'ok, failed, running, unknown, refused, invalid, pending, approved, denied, expired, dry_run or crashed',
    )
    .option('--kind <kind>', 'call, admin, signin, approval or chain')
    .option('--since <time>', 'such as "2026-03-14 18:30", yesterday or 2h')
    .option('--until <time>', 'a date includes its whole day')
    .option('--during <time>', 'such as "last night", "yesterday 08:00-09:00" or 2026-03-14')
    .option('--time-zone <zone>', 'of times without an offset', Intl.DateTimeFormat().resolvedOptions().timeZone);
}

async function copyOut({ body }: Response): Promise<void> {
  await pipeline(body ?? [], process.stdout).catch((cause: unknown) => {
    // A reader such as `head` has had enough.
    if (systemCode(cause) === 'EPIPE') return;
    throw new ReacherError('connection_lost', `The export is incomplete: ${messageOf(cause)}`);
  });
}

async function readCheckpoint(file: string): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(await readFile(file)));
  } catch (cause) {
    throw new ReacherError('invalid_input', `${file} is not a checkpoint: ${messageOf(cause)}`, {
      hint: 'Make one with: reacher audit checkpoint > FILE',
    });
  }
}
