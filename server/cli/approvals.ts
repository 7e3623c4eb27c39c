import type { Command } from 'commander';
import { z } from 'zod';
import { type Api, path } from './client.js';
import { addList, addRemove } from './nouns.js';
import { printJson } from './terminal.js';

export function approvalCommands(program: Command, api: Api): void {
  const approval = program.command('approval').description('calls that wait for a person, who approves in the console');
  addList(approval, api, '/approvals', ['id', 'member', 'tool', 'target', 'summary', 'status', 'expiresAt'])
    .option('--member <email>', "one member's")
    .option('--status <status>', 'pending, approved, denied or used');
  approval
    .command('show <id>')
    .description('print exactly what would run')
    .action(async (id: string) => {
      printJson(await api.call('GET', path`/approvals/${id}`, {}, z.unknown()));
    });
  addRemove(approval, api, '/approvals', 'id').alias('deny').description('deny one, or take back an unused approval');
}
