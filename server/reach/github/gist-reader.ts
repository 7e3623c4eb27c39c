import type { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { bytesHeldBy } from '../../core/budget.js';
import { ReacherError } from '../../core/errors.js';
import { foldTitle, NOTE_PREFIX, similarTitles } from '../../core/notes/note.js';
import { listNames } from '../../core/ports/driver.js';
import type { NoteName } from '../../core/ports/notes.js';
import type { DispatcherFor } from '../http/dispatchers.js';
import type { Api } from './api.js';
import { listPage, onGist } from './endpoints.js';
import { type Gist, gistSchema, MAX_NOTE_BYTES, titlesOf, type WholeGist } from './gist.js';
import { readRawFile } from './raw-file.js';
import { readReply } from './replies.js';

const MAX_PAGES = 30;
const listSchema = z.array(gistSchema);

export interface GistSources {
  dispatcherFor: DispatcherFor;
  pages: LRUCache<string, { etag?: string; gists: Gist[]; more: boolean }>;
  contents: LRUCache<string, { stamp: string; files: WholeGist['files'] }>;
}

/** Reads one member's entries. */
export interface GistReader {
  /** Most recently changed first. */
  list(): Promise<Gist[]>;
  titled(title: string): Promise<Gist[]>;
  idOf(name: NoteName): Promise<string>;
  /** Afresh, with contents as the API gives them. */
  gist(id: string, asked: Partial<NoteName>): Promise<Gist>;
  whole(gist: Gist, asked: Partial<NoteName>): Promise<WholeGist>;
  /** From memory while the list shows the gist unchanged. */
  contentsOf(listed: Gist): Promise<WholeGist['files']>;
  forget(id: string): void;
}

export function openGistReader({ pages, contents, dispatcherFor }: GistSources, api: Api): GistReader {
  const keyOf = (part: string | number): string => `${api.call.access.member.id} ${api.base} ${part}`;

  async function list(): Promise<Gist[]> {
    const gists = new Map<string, Gist>();
    for (let number = 1; number <= MAX_PAGES; number++) {
      let page = pages.get(keyOf(number));
      const reply = await api.send(listPage(number), { etag: page?.etag });
      if (!page || reply.status !== 304) {
        const entries = readReply(listSchema, reply).filter((gist) => titlesOf(gist).length > 0);
        page = { etag: reply.headers.etag, gists: entries, more: /rel="next"/.test(reply.headers.link ?? '') };
        pages.set(keyOf(number), page, { size: bytesHeldBy(JSON.stringify(page)) });
      }
      for (const gist of page.gists) gists.set(gist.id, gist);
      if (!page.more) return [...gists.values()].sort((a, b) => b.updated_at.localeCompare(a.updated_at));
    }
    throw new ReacherError('too_large', 'The account has more than 3,000 gists', { hint: 'Name an entry by its id.' });
  }

  const having = (gists: Gist[], title: string): Gist[] =>
    gists.filter((gist) => titlesOf(gist).some((name) => foldTitle(name) === foldTitle(title)));

  async function idOf(name: NoteName): Promise<string> {
    if (name.id !== undefined) return name.id;
    const all = await list();
    const found = having(all, name.title).map(({ id }) => id);
    if (found.length > 1) {
      const hint = `Name one by its id: ${listNames(found, 400)}.`;
      throw new ReacherError('conflict', `${found.length} entries are titled ${name.title}`, { hint });
    }
    if (found[0]) return found[0];
    const alike = similarTitles(name.title, all.flatMap(titlesOf));
    const hint = alike.length > 0 ? `Similar titles: ${listNames(alike, 400)}.` : 'Use list or search, or create it.';
    throw new ReacherError('not_found', `No entry is titled ${name.title}`, { hint });
  }

  async function gist(id: string, asked: Partial<NoteName>): Promise<Gist> {
    const read = readReply(gistSchema, await api.send(onGist('GET', id, asked)));
    if (titlesOf(read).length > 0) return read;
    throw new ReacherError('not_found', `The gist ${id} is not an entry, and is left alone`, {
      hint: `Entries are secret gists with a file whose name starts with ${NOTE_PREFIX}.`,
    });
  }

  async function whole(gist: Gist, asked: Partial<NoteName>): Promise<WholeGist> {
    const files: WholeGist['files'] = {};
    let bytes = 0;
    for (const title of titlesOf(gist)) {
      const file = gist.files[title] ?? {};
      bytes += file.size ?? 0;
      if (bytes > MAX_NOTE_BYTES) throw new ReacherError('too_large', 'The entry is larger than 10 MB');
      const content = file.truncated || file.encoding === 'base64' ? undefined : file.content;
      files[title] = content ?? (await readRawFile(dispatcherFor, api, onGist('GET', gist.id, asked), file));
    }
    return { gist, files };
  }

  async function contentsOf(listed: Gist): Promise<WholeGist['files']> {
    // `updated_at` counts whole seconds, but a file's raw URL changes with its content.
    const stamp = JSON.stringify([listed.updated_at, listed.files]);
    const known = contents.get(keyOf(listed.id));
    if (known?.stamp === stamp) {
      api.permit(onGist('GET', listed.id, {}));
      return known.files;
    }
    const { files } = await whole(await gist(listed.id, {}), {});
    contents.set(keyOf(listed.id), { stamp, files }, { size: bytesHeldBy(stamp + Object.values(files).join('')) });
    return files;
  }

  return {
    list,
    titled: async (title) => having(await list(), title),
    idOf,
    gist,
    whole,
    contentsOf,
    forget: (id) => contents.delete(keyOf(id)),
  };
}
