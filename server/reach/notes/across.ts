import type { Call, Scrubber, SecretsOf } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import { isStoredId, NOTE_PREFIX, type Shelf, similarTitles } from '../../core/notes/note.js';
import { rank, termsOf } from '../../core/notes/ranking.js';
import { listNames } from '../../core/ports/driver.js';
import type { Gists, Notebook, NoteFields } from '../../core/ports/notes.js';
import { REDACTED } from '../../core/secrets.js';
import type { Places } from './places.js';
import { listed } from './stored.js';

const MAX_MATCHES = 20;
/** What one note of a list takes, as fields and as text. */
const LISTED_BYTES = 1024;

interface Sources {
  notebook: Notebook;
  gists: Gists;
  secretsOf: SecretsOf;
}

/** `denied` says that the member has gists, but a rule keeps this read from them. */
type Readable = Places & { denied: boolean };

/** When gists cannot be read, the stored notes are still shown, if there are any, and the result says what it lacks. */
async function fromGists<T>(
  places: Readable,
  hasStored: boolean,
  read: () => Promise<T>,
): Promise<{ got?: T; lack?: string }> {
  if (!places.gists) return { lack: places.denied ? 'Gists were left out: a rule denies reading them.' : undefined };
  try {
    return { got: await read() };
  } catch (error) {
    if (!hasStored || !(error instanceof ReacherError)) throw error;
    return { lack: `Gists were left out: ${error.message}.` };
  }
}

function lacking(...reasons: (string | undefined)[]): NoteFields {
  const note = reasons.filter(Boolean).join(' ');
  return note ? { incomplete: true, note } : {};
}

export async function listNotes({ notebook, gists }: Sources, places: Readable, call: Call): Promise<NoteFields> {
  const headings = await notebook.list(places.shelves);
  await call.memory.reserve(headings.length * LISTED_BYTES);
  const stored = headings.map(listed);
  const { got = [], lack } = await fromGists(places, stored.length > 0, () => gists.list(call));
  const all = [...got, ...stored].sort((a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at));
  return { count: all.length, ...lacking(lack, await notebook.closed(places.shelves)), gists: all };
}

export async function searchNotes(sources: Sources, places: Readable, query: string, call: Call): Promise<NoteFields> {
  const { notebook, gists, secretsOf } = sources;
  const terms = termsOf(query);
  // GitHub is waited for first, because what is found among the stored notes keeps them in memory.
  const inGists = places.gists ? gists.search(terms, call) : undefined;
  await inGists?.catch(() => {});
  const stored = await notebook.search(places.shelves, terms, secretsOf(call.access).scrub);
  const { got, lack } = await fromGists(places, stored.searched > 0, async () => inGists);
  const ranked = rank(got ? [got, stored] : [stored]);
  const matches = ranked.slice(0, MAX_MATCHES).map(({ match }) => match());
  // Whole notes were scrubbed, and only the marks that are shown count.
  call.redacted = matches.reduce((sum, { snippet }) => sum + snippet.split(REDACTED).length - 1, 0);
  const unread = got?.unread ? `Of ${got.unread} entries only the title and description were searched.` : undefined;
  return { total: ranked.length, ...lacking(lack, unread, await notebook.closed(places.shelves)), matches };
}

export async function notFound(
  notebook: Notebook,
  shelves: readonly Shelf[],
  { id, title = '' }: { id?: string; title?: string },
  scrub: Scrubber,
): Promise<ReacherError> {
  const closed = await notebook.closed(shelves);
  if (closed) return new ReacherError('not_found', 'There is no such note that is open to you', { hint: closed });
  if (id) {
    const hint = isStoredId(id)
      ? 'Use list or search. A deleted note can be restored in the console for 30 days.'
      : 'That is not the id of a stored note. For a gist, give scope: gists.';
    return new ReacherError('not_found', `There is no note ${id} that you can see there`, { hint });
  }
  // Scrubbed first, or guesses at a title would spell out a secret in it.
  const titles = (await notebook.list(shelves)).map((note) => NOTE_PREFIX + scrub(note.title));
  const alike = similarTitles(title, titles);
  const hint = alike.length > 0 ? `Similar titles: ${listNames(alike, 400)}.` : 'Use list or search, or create it.';
  return new ReacherError('not_found', `No note is titled ${title}`, { hint });
}
