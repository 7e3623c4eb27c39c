import type { Action, NoteAction } from '../../core/action.js';
import type { Call, SecretsOf } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import { foldTitle, GISTS, isShared, refuseSecrets, type Shelf, shelvesOf } from '../../core/notes/note.js';
import { listNames } from '../../core/ports/driver.js';
import type { Drivers } from '../../core/ports/index.js';
import type { Gists, Notebook, NoteFields, NoteRequest, OneNoteRequest } from '../../core/ports/notes.js';
import { decideAll } from '../../policy/decide.js';
import { listNotes, notFound, searchNotes } from './across.js';
import { ambiguous, type Place, type Places, placeOf, placesOf } from './places.js';
import { answerStored, bareTitle, createStored } from './stored.js';

interface Dependencies {
  notebook: Notebook;
  gists: Gists;
  secretsOf: SecretsOf;
  /** The team's switch, read afresh. */
  sharedWritesAsk(): Promise<boolean>;
}

/** The most that one stored note takes in memory. */
const NOTE_BYTES = 2 * 1024 * 1024;
const LIST: NoteRequest = { action: 'list' };

/** One port for both kinds of notes. Stored ones need no rule: membership opens them. */
export function createNotesDriver(dependencies: Dependencies): Drivers['notes'] {
  const { notebook, gists, sharedWritesAsk } = dependencies;
  const verdictOnGists = (request: NoteRequest, call: Call): string | undefined =>
    decideAll(gists.actionsOf(request, call), call.access.rules)?.verdict;

  /** A rule against gists does not close the stored notes to a read of everything. */
  function placesToRead(request: NoteRequest, call: Call): Places & { denied: boolean } {
    const places = placesOf(request, gists, call);
    const denied = !request.scope && places.gists && verdictOnGists(request, call) === 'deny';
    return { ...places, gists: places.gists && !denied, denied };
  }

  /** Whether a title that was found in the store may be a gist's too, and GitHub may be asked about that. */
  function mayBeGistToo(request: OneNoteRequest, places: Places, shelf: Shelf, call: Call): boolean {
    if (!places.gists || request.action === 'create' || request.id) return false;
    const verdict = verdictOnGists(LIST, call);
    // An approval would show admins the text of a member's own note.
    return verdict === 'ask' ? isShared(shelf) : verdict !== 'deny';
  }

  async function actionOn({ shelf, note }: Place & { in: 'store' }, request: OneNoteRequest): Promise<NoteAction> {
    const writes = request.action !== 'get';
    // Admins read the audit log, so it does not name a member's own notes.
    const what = isShared(shelf) ? `"${note?.title ?? bareTitle(request.title ?? '')}"` : 'a note';
    const asks = writes && isShared(shelf) && (await sharedWritesAsk());
    return {
      kind: 'note',
      writes,
      scope: shelf.scope,
      id: note?.id,
      summary: `${request.action} ${what} in ${shelf.scope}`,
      asks,
    };
  }

  async function resolve(request: NoteRequest, call: Call): Promise<Action[]> {
    if (request.action === 'list' || request.action === 'search') {
      const places = placesToRead(request, call);
      return [...(places.gists ? gists.actionsOf(request, call) : []), ...readsOf(request, places.shelves)];
    }
    const places = placesOf(request, gists, call);
    const place = await placeOf(request, places, notebook);
    if (place.in === 'gists') return gists.actionsOf(request, call);
    if (place.in === 'doubt') return readsOf(request, places.shelves);
    return [
      await actionOn(place, request),
      ...(mayBeGistToo(request, places, place.shelf, call) ? gists.actionsOf(LIST, call) : []),
    ];
  }

  async function answer(request: NoteRequest, call: Call): Promise<NoteFields> {
    refuseSecrets(request, call.holdsSecret);
    if (request.action === 'list') return listNotes(dependencies, placesToRead(request, call), call);
    if (request.action === 'search') return searchNotes(dependencies, placesToRead(request, call), request.query, call);

    await call.memory.reserve(NOTE_BYTES);
    const places = placesOf(request, gists, call);
    const place = await placeOf(request, places, notebook);
    if (place.in === 'gists') return { ...(await gists.answer(request, call)), scope: GISTS };
    if (place.in === 'doubt') {
      const scopes = place.notes.map(({ scope }) => scope);
      if (scopes.length > 0) throw ambiguous(request.title, scopes);
      throw await notFound(notebook, places.shelves, request, call.scrub);
    }
    const action = await actionOn(place, request);
    // DRY_RUN and approvals went by the note that the title named when the call was judged.
    call.permit(action);
    if (mayBeGistToo(request, places, place.shelf, call)) {
      const titles = (await gists.list(call)).flatMap(({ files }) => files.map(foldTitle));
      if (titles.includes(foldTitle(request.title ?? ''))) throw ambiguous(request.title, [GISTS, action.scope]);
    }
    const { shelf, note } = place;
    const { email } = call.access.member;
    if (request.action === 'create') return createStored(notebook, shelf, request, email);
    if (!note) throw new ReacherError('not_found', 'There is no such note');
    return answerStored(notebook, { shelf, note }, request, email);
  }

  return {
    resolve,
    screen: (request, call) => refuseSecrets(request, call.holdsSecret),
    open: (call) => ({ answer: (request) => answer(request, call) }),
    describe: ({ member }) =>
      `Your scopes: ${listNames(
        shelvesOf(member).map(({ scope }) => scope),
        120,
      )}.`,
  };
}

function readsOf({ action }: NoteRequest, shelves: readonly Shelf[]): NoteAction[] {
  return shelves.map(({ scope }) => ({
    kind: 'note',
    writes: false,
    scope,
    summary: `${action} in notes`,
    asks: false,
  }));
}
