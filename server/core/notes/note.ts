import { z } from 'zod';
import { ReacherError } from '../errors.js';
import { line, nameSchema, parsedBy, parseInput } from '../input.js';
import type { Member } from '../member.js';

/** Results name every note as a gist's file is named. */
export const NOTE_PREFIX = 'cc--';
export const GISTS = 'gists';
const OWN = 'me';
const TEAM = 'team';
const GROUP = 'group:';

/** The stored notes of one scope. */
export interface Shelf {
  /** The same whoever looks, unlike `me`. */
  key: string;
  scope: string;
  /** Set on a member's own. */
  memberId?: string;
}

export interface NoteText {
  title: string;
  description: string;
  content: string;
}

export const revisionSchema = z.object({
  title: z.string(),
  description: z.string(),
  content: z.string(),
  revision: z.number(),
  author: z.string().describe('Who wrote this revision'),
  updatedAt: z.date(),
});
export type Revision = z.infer<typeof revisionSchema>;

export const noteSchema = revisionSchema.extend({
  id: z.string(),
  scope: z.string(),
  createdAt: z.date(),
  deleted: z.boolean(),
});
/** A stored note, as its latest revision has it. */
export type Note = z.infer<typeof noteSchema>;
/** All of a note but its content. */
export type Heading = Omit<Note, 'content'>;

export function ownShelf(memberId: string): Shelf {
  return { key: `member:${memberId}`, scope: OWN, memberId };
}

export function groupShelf(name: string): Shelf {
  return { key: GROUP + name, scope: scopeOfGroup(name) };
}

export function sharedShelves(groups: readonly string[]): Shelf[] {
  return [{ key: TEAM, scope: TEAM }, ...groups.map(groupShelf)];
}

/** All that a member may read and write. Being an admin adds nothing. */
export function shelvesOf({ id, groups }: Member): Shelf[] {
  return [ownShelf(id), ...sharedShelves(groups)];
}

/** A group goes by its name, unless that is a scope already. */
function scopeOfGroup(name: string): string {
  return [GISTS, OWN, TEAM].includes(name) ? GROUP + name : name;
}

function parseScope(text: string): string {
  const name = parseInput(nameSchema, text.replace(/^group: */i, '').replace(/\s+/g, '-'));
  return /^group:/i.test(text) ? scopeOfGroup(name) : name;
}
export const scopeSchema = line(100).transform(parsedBy(parseScope)).pipe(z.string());

/** The answer is the same for a group that does not exist as for one that the member is not in. */
export function shelfNamed(shelves: readonly Shelf[], scope: string): Shelf {
  const shelf = shelves.find((it) => it.scope === scope);
  if (shelf) return shelf;
  throw new ReacherError('not_found', `There is no scope ${scope}, or you are not in that group`, {
    hint: `Your stored notes are in: ${shelves.map((it) => it.scope).join(', ')}.`,
  });
}

export function isShared({ scope }: Pick<Shelf, 'scope'>): boolean {
  return scope !== OWN;
}

/** Gist ids are plain hexadecimal, so the two kinds never clash. */
export function isStoredId(id: string): boolean {
  return /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/.test(id);
}

function parseTitle(text: string): string {
  const title = text.replace(new RegExp(`^${NOTE_PREFIX}`, 'i'), '').trim();
  if (/^[^/\\]{1,250}$/.test(title)) return title;
  throw new ReacherError('invalid_input', 'expected up to 250 characters, without a slash');
}
/** A title, without the prefix if it was given with one. */
export const titleSchema = line(255).transform(parsedBy(parseTitle)).pipe(z.string());

/** Titles that differ only in letter case, spacing or Unicode form are the same title. */
export function foldTitle(title: string): string {
  return title.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ');
}

/** The hint for a title that names nothing. Both it and the others have the prefix. */
export function similarTitles(title: string, others: readonly string[]): string[] {
  const stem = foldTitle(title)
    .slice(NOTE_PREFIX.length)
    .replace(/\.\w+$/, '');
  return others.filter((other) => foldTitle(other).includes(stem));
}

/** What is appended starts a new line. */
export function appended(before: string, more: string): string {
  return before === '' || before.endsWith('\n') || /^\r?\n/.test(more) ? before + more : `${before}\n${more}`;
}

export function staleRevision(expected: string): ReacherError {
  return new ReacherError('conflict', `The note has changed since revision ${expected}`, {
    hint: 'Read it again, and make the change to what it says now.',
  });
}

/** Throws if one of a request's texts holds a secret. */
export function refuseSecrets(request: object, holdsSecret: (text: string) => boolean): void {
  const [field] = Object.entries(request).find(([, text]) => typeof text === 'string' && holdsSecret(text)) ?? [];
  if (!field) return;
  throw new ReacherError('holds_secret', `The ${field} holds one of your stored secrets, so nothing was done`, {
    hint: 'Leave the secret out: other people, and later conversations, can read a note.',
  });
}
