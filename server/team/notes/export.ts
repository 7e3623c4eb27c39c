import { pipeline, Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import { z } from 'zod';
import type { Note } from '../../core/notes/note.js';
import { query } from '../operation.js';
import { inScope, shelvesFor } from './shelves.js';

/** File systems take 255 bytes in a name, and a character may need four. */
const MAX_STEM_CHARS = 55;

export const exportNotes = query({
  name: 'note.export',
  summary: 'Download the stored notes that you may see as a .tar.gz, with a folder for each scope',
  route: 'POST /notes/export',
  who: 'member',
  input: inScope,
  output: z.instanceof(Response),
  async read(context, { scope }) {
    const [notebook, shelves] = [context.notebookIn(context.db), await shelvesFor(context, scope)];
    const headings = await notebook.list(shelves);
    await context.record({ target: scope && `notes:${scope}`, detail: { count: headings.length } });
    const archive = (await import('tar-stream')).pack();

    /** One note is in memory at a time, and the next is read once the download has taken it. */
    async function fill(): Promise<void> {
      const taken = new Set<string>();
      for (const { id } of headings) {
        const note = await notebook.byId(shelves, id);
        if (!note) continue;
        const header = { name: pathOf(note, taken), mtime: note.updatedAt, mode: 0o600 };
        await new Promise((resolve, reject) => {
          archive.entry(header, note.content, (error) => (error ? reject(error) : resolve(undefined)));
        });
      }
      archive.finalize();
    }
    fill().catch((error: Error) => archive.destroy(error));
    const headers = {
      'content-type': 'application/gzip',
      'content-disposition': 'attachment; filename="notes.tar.gz"',
    };
    return new Response(Readable.toWeb(pipeline(archive, createGzip(), () => {})), { headers });
  },
});

/** A path that every system takes, and that no other note of the archive has in any letter case. */
function pathOf({ id, scope, title }: Note, taken: Set<string>): string {
  const safe = (name: string): string =>
    name.replace(/[<>:"|?*\p{C}]|^[.-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))/giu, '_');
  const [, whole = '', extension = '.md'] = /^(.+?)(\.[a-z][a-z\d]{0,7})?$/is.exec(safe(title)) ?? [];
  const stem = `${safe(scope)}/${[...whole].slice(0, MAX_STEM_CHARS).join('')}`;
  const folded = (stem + extension).normalize().toLowerCase();
  const path = taken.has(folded) ? `${stem} ${id.slice(0, 8)}${extension}` : stem + extension;
  taken.add(folded);
  return path;
}
