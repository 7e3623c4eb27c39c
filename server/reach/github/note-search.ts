import type { Call } from '../../core/call.js';
import { type ErrorCode, ReacherError } from '../../core/errors.js';
import { NOTE_PREFIX } from '../../core/ports/github.js';
import { type Gist, type Note, titlesOf } from './gist.js';
import type { GistReader } from './gist-reader.js';
import { rank, type Sighting, sight, termsOf } from './ranking.js';

const READERS = 6;
const MAX_READ = 500;
const MAX_MATCHES = 20;
const SPARE_MS = 10_000;
/** Faults of one entry, which leave the others worth searching. */
const SKIPPED = new Set<ErrorCode>(['denied', 'not_found', 'too_large', 'bad_reply', 'address_refused']);

export async function searchNotes(reader: GistReader, call: Call, query: string): Promise<Record<string, unknown>> {
  const terms = termsOf(query);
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
      sightings[index] = titlesOf(gist).map((file) => {
        const heading = `${file.slice(NOTE_PREFIX.length)} ${gist.description ?? ''}`;
        // Scrubbed before it is cut: a snippet may end inside a secret.
        return sight(terms, { id: gist.id, file, heading, content: call.scrub(files?.[file] ?? '') });
      });
    }
  }
  await Promise.all(Array.from({ length: READERS }, readNext));

  const matches = rank(sightings.flat());
  return {
    total: matches.length,
    ...(unread > 0 && { incomplete: true, note: `Of ${unread} entries only the title and description were searched.` }),
    matches: matches.slice(0, MAX_MATCHES),
  };
}
