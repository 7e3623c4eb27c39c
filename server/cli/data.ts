import type { Command } from 'commander';
import { z } from 'zod';
import type { Api } from './client.js';
import { tell, writeWhole } from './terminal.js';

export function dataCommands(program: Command, api: Api, restore: (file: string) => Promise<number>): void {
  program
    .command('backup [file]')
    .description('write everything in the store to one file, while the service runs')
    .action(async (file = `reacher-${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}.jsonl.gz`) => {
      await writeWhole(file, await api.open('POST', '/backup', {}), 'The backup');
      tell(`Wrote ${file}. Restoring it needs the master key: keep a copy of that elsewhere.`);
    });
  program
    .command('restore <file>')
    .description('fill a new, empty database from a backup, before the service first starts on it')
    .action(async (file: string) =>
      tell(`Restored ${await restore(file)} rows. Start the service with: reacher serve`),
    );
  program
    .command('key')
    .description('the master key')
    .command('rotate')
    .description('move to a new master key, without downtime')
    .action(async () => {
      await api.call('POST', '/key/rotate', {}, z.unknown());
      tell('Rotated. Keep a copy of the new key. Earlier backups still need the previous one.');
    });
}
