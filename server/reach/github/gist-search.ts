import type { Call } from '../../core/call.js';
import { type ErrorCode, ReacherError } from '../../core/errors.js';
import { GISTS, NOTE_PREFIX } from '../../core/notes/note.js';
import { type Match, type Sighting, type Sightings, searchable, snippetOf, weigh } from '../../core/notes/ranking.js';
import { type Gist, type Note, titlesOf } from './gist.js';
import type { GistReader } from './gist-reader.js';

const READERS = 6;
const MAX_READ = 500;
const SPARE_MS = 10_000;
/** Faults of one entry, which leave the others worth searching. */
const SKIPPED = new Set<ErrorCode>(['denied', 'not_found', 'too_large', 'bad_reply', 'address_refused']);

export async function searchGists(reader: GistReader, call: Call, terms: readonly string[]): Promise<Sightings> {
  const gists = await reader.list();
  const sightings: Sighting[][] = [];
  let unread = 0;

  async function contentsOf(gist: Gist, index: number): Promise<Note['files'] | undefined> {
    if (index >= MAX_READ || call.deadline - Date.now() < SPARE_MS) return undefined;
    return reader.contentsOf(gist).catch((error: unknown) => {
      if (error instanceof ReacherError && SKIPPED.has(error.code)) return undefined;
      throw error;
    });
  }

  // The readers share a generator, which the first one to fail closes for all.
  const queue = (function* () {
    yield* gists.entries();
  })();
  async function readNext(): Promise<void> {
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
        return weights ? sightingOf(weights, { id: gist.id, scope: GISTS, file, snippet: snippetOf(terms, text) }) : [];
      });
    }
  }
  await Promise.all(Array.from({ length: READERS }, readNext));

  return { searched: gists.flatMap(titlesOf).length, found: sightings.flat(), unread };
}

/** The match is made at once, so that the content can be let go. */
function sightingOf(weights: number[], match: Match): Sighting {
  return { weights, match: () => match };
}
