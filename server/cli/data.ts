import { rename, rm, writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { z } from 'zod';
import { messageOf, ReacherError } from '../core/errors.js';
import type { Api } from './client.js';
import { tell } from './terminal.js';

export function dataCommands(program: Command, api: Api, restore: (file: string) => Promise<number>): void {
  program
    .command('backup [file]')
    .description('write everything in the store to one file, while the service runs')
    .action(async (file = `reacher-${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}.jsonl.gz`) => {
      const { body } = await api.open('POST', '/backup', {});
      // An earlier backup of that name is replaced only by a whole one.
      const draft = `${file}.part`;
      try {
        await writeFile(draft, body ?? '', { mode: 0o600, flush: true });
        await rename(draft, file);
      } catch (cause) {
        await rm(draft, { force: true });
        throw new ReacherError('unavailable', `The backup was not written: ${messageOf(cause)}`);
      }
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
