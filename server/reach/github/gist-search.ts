import type { Call } from '../../core/call.js';
import { type ErrorCode, ReacherError } from '../../core/errors.js';
import { GISTS, NOTE_PREFIX } from '../../core/notes/note.js';
import { type Sighting, type Sightings, searchable, sightingWith, snippetOf, weigh } from '../../core/notes/ranking.js';
import { type Gist, titlesOf, type WholeGist } from './gist.js';
import type { GistReader } from './gist-reader.js';

const READERS = 6;
/** Larger entries are read one at a time. */
const SMALL_BYTES = 256 * 1024;
const MAX_READ = 500;
const SPARE_MS = 10_000;
/** Faults of one entry, which leave the others worth searching. */
const SKIPPED = new Set<ErrorCode>(['denied', 'not_found', 'too_large', 'bad_reply', 'address_refused']);

export async function searchGists(reader: GistReader, call: Call, terms: readonly string[]): Promise<Sightings> {
  const gists = await reader.list();
  const sightings: Sighting[][] = [];
  let unread = 0;

  async function contentsOf(gist: Gist, index: number): Promise<WholeGist['files'] | undefined> {
    if (index >= MAX_READ || call.deadline - Date.now() < SPARE_MS) return undefined;
    return reader.contentsOf(gist).catch((error: unknown) => {
      if (error instanceof ReacherError && SKIPPED.has(error.code)) return undefined;
      throw error;
    });
  }

  function* sized(isSmall: boolean): Generator<[number, Gist]> {
    for (const [index, gist] of gists.entries()) {
      const bytes = Object.values(gist.files).reduce((sum, file) => sum + (file?.size ?? 0), 0);
      if (isSmall === bytes <= SMALL_BYTES) yield [index, gist];
    }
  }
  async function readAll(queue: Iterable<[number, Gist]>): Promise<void> {
    for (const [index, gist] of queue) {
      const files = await contentsOf(gist, index);
      if (!files) unread++;
      sightings[index] = titlesOf(gist).flatMap((file) => {
        // Scrubbed before it is cut: a snippet may end inside a secret.
        const content = call.scrub(files?.[file] ?? '');
        const text = searchable({
          title: file.slice(NOTE_PREFIX.length),
          description: gist.description ?? '',
          content,
        });
        const weights = weigh(terms, text);
        return weights
          ? sightingWith(weights, { id: gist.id, scope: GISTS, file, snippet: snippetOf(terms, text) })
          : [];
      });
    }
  }
  // The readers share a generator, which the first one to fail closes for all.
  const small = sized(true);
  await Promise.all(Array.from({ length: READERS }, () => readAll(small)));
  await readAll(sized(false));

  return { searched: gists.flatMap(titlesOf).length, found: sightings.flat(), unread };
}
