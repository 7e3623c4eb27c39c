import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import { z } from 'zod';
import { fileText } from '../core/formats/file-text.js';
import { visible } from '../core/formats/text.js';
import { type Api, path } from './client.js';
import { addList, addRemove, rowsSchema } from './nouns.js';
import { print, printTable, tell, writeWhole } from './terminal.js';

type Options = Record<string, unknown>;

const writtenSchema = z.object({ id: z.string(), revision: z.number() });
const SCOPE = ['--scope <scope>', "me, team or a group's name"] as const;
const UNLESS_CHANGED = ['--revision <n>', 'refuse if the note has changed since this revision'] as const;

const readContent = async (): Promise<string> => fileText('stdin', await buffer(process.stdin));

export function noteCommands(program: Command, api: Api): void {
  const note = program.command('note').description("the notes in Reacher's store; gists are not among them");
  addList(note, api, '/notes', ['id', 'scope', 'title', 'author', 'updatedAt'])
    .option(...SCOPE)
    .option('--deleted', 'the last 100 that were deleted');
  note
    .command('search <words...>')
    .description('find the best matches')
    .option(...SCOPE)
    .action(async (words: string[], options: Options) => {
      const rows = await api.call('POST', '/notes/search', { ...options, query: words.join(' ') }, rowsSchema);
      printTable(rows, ['id', 'scope', 'title', 'snippet']);
    });
  note
    .command('show <id>')
    .description("print a note's content")
    .option('--revision <n>', 'an earlier revision')
    .action(async (id: string, options: Options) => {
      const { content } = await api.call('GET', path`/notes/${id}`, options, z.object({ content: z.string() }));
      // A terminal would obey the escape codes in a colleague's text, while a file should get it exactly.
      if (process.stdout.isTTY) print(visible(content));
      else process.stdout.write(content);
    });
  note
    .command('history <id>')
    .description("list a note's revisions")
    .action(async (id: string) => {
      const rows = await api.call('GET', path`/notes/${id}/revisions`, {}, rowsSchema);
      printTable(rows, ['revision', 'title', 'author', 'updatedAt', 'characters']);
    });
  note
    .command('export [file]')
    .description('write the notes as files in a .tar.gz')
    .option(...SCOPE)
    .action(async (file = 'notes.tar.gz', options: Options) => {
      await writeWhole(file, await api.open('POST', '/notes/export', options), 'The archive');
      tell(`Wrote ${file}.`);
    });
  addChanges(note, api);
}

function addChanges(note: Command, api: Api): void {
  note
    .command('add <title>')
    .description('store a note, read from stdin, and print its id')
    .requiredOption(...SCOPE)
    .option('--description <text>', 'one line about it')
    .action(async (title: string, options: Options) => {
      print((await api.call('POST', '/notes', { ...options, title, content: await readContent() }, writtenSchema)).id);
    });
  note
    .command('edit <id>')
    .description('change a note')
    .option('--stdin', 'replace its content with what stdin holds')
    .option('--title <title>', 'a new title')
    .option('--description <text>', 'a new description')
    .option(...UNLESS_CHANGED)
    .action(async (id: string, { stdin, ...options }: Options) => {
      const changes = { ...options, content: stdin ? await readContent() : undefined };
      tell(`Saved as revision ${(await api.call('PATCH', path`/notes/${id}`, changes, writtenSchema)).revision}.`);
    });
  note
    .command('restore <id>')
    .description('bring back a deleted note or an earlier revision')
    .option('--from <n>', 'the revision to bring back')
    .option(...UNLESS_CHANGED)
    .action(async (id: string, options: Options) => {
      const { revision } = await api.call('POST', path`/notes/${id}/restore`, options, writtenSchema);
      tell(`Restored as revision ${revision}.`);
    });
  addRemove(note, api, '/notes', 'id').option(...UNLESS_CHANGED);
  note
    .command('erase <id>')
    .description('erase a deleted note and its history at once')
    .action(async (id: string) => {
      await api.call('POST', path`/notes/${id}/erase`, {}, z.unknown());
      tell('Erased.');
    });
  note
    .command('release <who>')
    .description(
      "open closed notes: by email a member's own after a reset, or by name those of a group that was removed and made again",
    )
    .action(async (who: string) => {
      const route = who.includes('@') ? path`/members/${who}/notes/release` : path`/groups/${who}/notes/release`;
      const { released } = await api.call('POST', route, {}, z.object({ released: z.boolean() }));
      tell(released ? `The notes of ${who} are open again.` : `The notes of ${who} were not closed.`);
    });
}
