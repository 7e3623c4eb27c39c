import type { Command } from 'commander';
import { z } from 'zod';
import type { Api } from './client.js';
import { print, printTable, tell } from './terminal.js';

export const rowsSchema = z.array(z.record(z.string(), z.unknown()));

/** Adds `list`, or a list by another name. Options that the caller adds to it become filters. */
export function addList(noun: Command, api: Api, route: string, columns: readonly string[], name = 'list'): Command {
  return noun
    .command(name)
    .description('list them')
    .option('--json', 'print one JSON array')
    .action(async ({ json, ...filter }: { json?: boolean }) => {
      const rows = await api.call('GET', route, filter, rowsSchema);
      if (json) print(JSON.stringify(rows, null, 2));
      else printTable(rows, columns);
    });
}

/** Adds `remove`. Options that the caller adds to it are sent along. */
export function addRemove(noun: Command, api: Api, route: string, argument: string): Command {
  return noun
    .command('remove')
    .description('remove one')
    .argument(`<${argument}>`)
    .action(async (id: string, options: Record<string, unknown>) => {
      await api.call('DELETE', `${route}/${encodeURIComponent(id.trim())}`, options, z.unknown());
      tell(`Removed ${id}.`);
    });
}

/** For an option that may be given several times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** For an option that may be given several times, or as a comma-separated list. */
export function listed(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').filter((item) => item.trim())];
}
