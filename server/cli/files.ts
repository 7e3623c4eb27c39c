import { openAsBlob } from 'node:fs';
import { basename } from 'node:path';
import type { Command } from 'commander';
import { z } from 'zod';
import { messageOf, ReacherError } from '../core/errors.js';
import { type Api, path } from './client.js';
import { addList, addRemove } from './nouns.js';
import { print, tell, warn, writeWhole } from './terminal.js';

const savedSchema = z.object({ file: z.string(), note: z.string().optional() });

export function fileCommands(program: Command, api: Api): void {
  const file = program.command('file').description('your own files, which Claude has saved or can send on');
  addList(file, api, '/files', ['file', 'name', 'size', 'source', 'expiresAt']);
  file
    .command('add <path>')
    .description('put a file in, and print its id')
    .option('--type <type>', 'its Content-Type')
    .action(async (from: string, { type }: { type?: string }) => {
      const bytes = await openAsBlob(from).catch((cause: unknown) => {
        throw new ReacherError('invalid_input', `Cannot read ${from}: ${messageOf(cause)}`);
      });
      const response = await api.open('POST', '/files', { name: basename(from), type }, bytes);
      const saved = savedSchema.parse(await response.json());
      warn(saved.note);
      print(saved.file);
    });
  file
    .command('download <id> <path>')
    .description('take a file out')
    .action(async (id: string, to: string) => {
      await writeWhole(to, await api.open('GET', path`/files/${id}`, {}), 'The file');
      tell(`Wrote ${to}.`);
    });
  addRemove(file, api, '/files', 'id');
}
