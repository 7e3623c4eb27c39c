import type { Command } from 'commander';
import type { Api } from './client.js';
import { addList } from './nouns.js';

export function auditCommands(program: Command, api: Api): void {
  const audit = program.command('audit').description('the record of calls, sign-ins and changes');
  addList(audit, api, '/audit', ['at', 'member', 'action', 'target', 'verdict', 'outcome'])
    .option('--member <email>', "one member's")
    .option('--limit <rows>', 'at most this many');
}
