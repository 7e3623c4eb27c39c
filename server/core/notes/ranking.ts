import type { NoteText } from './note.js';

const MAX_COUNTED = 20;
const SNIPPET_BEFORE = 60;
const SNIPPET_CHARS = 200;

/** A note's text, made ready for any number of searches. */
export interface Searchable {
  head: string;
  body: string;
  content: string;
}

export interface Match {
  id: string;
  scope: string;
  file: string;
  author?: string;
  snippet: string;
}

/** A note that holds some of a query's terms. */
export interface Sighting {
  /** For each term, between 0 and 4. */
  weights: number[];
  /** Called only for the few that are shown. */
  match(): Match;
}

/** A sighting whose match is made already, so that the note's content can be let go. */
export function sightingWith(weights: number[], match: Match): Sighting {
  return { weights, match: () => match };
}

/** What one kind of notes has for a query, most recently changed first. */
export interface Sightings {
  searched: number;
  found: Sighting[];
  /** Of how many the content could not be read. */
  unread?: number;
}

function fold(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .toLowerCase();
}

/** The query's words, without letter case or accents. */
export function termsOf(query: string): string[] {
  return [...new Set(fold(query).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [fold(query)])].filter(Boolean);
}

export function searchable({ title, description, content }: NoteText): Searchable {
  const body = fold(content);
  return { head: fold(`${title} ${description}`), body: body === content ? content : body, content };
}

/** Undefined for a note that holds none of the terms. */
export function weigh(terms: readonly string[], { head, body }: Searchable): number[] | undefined {
  const weights = terms.map((term) => {
    let count = 0;
    for (let at = body.indexOf(term); at >= 0 && count < MAX_COUNTED; at = body.indexOf(term, at + term.length))
      count++;
    // Repeats count for less and less, and never for as much as the title.
    return (head.includes(term) ? 3 : 0) + (count > 0 ? 0.5 + count / (2 * count + 4) : 0);
  });
  return weights.some(Boolean) ? weights : undefined;
}

export function snippetOf(terms: readonly string[], { body, content }: Searchable): string {
  const [telling] = terms.filter((term) => body.includes(term)).sort((a, b) => b.length - a.length);
  return snippetAt(content, telling ? body.indexOf(telling) : 0);
}

/** Best first, over all kinds of notes together: a term that few notes have counts for more. Ties keep their order. */
export function rank(kinds: readonly Sightings[]): Sighting[] {
  const searched = kinds.reduce((sum, kind) => sum + kind.searched, 0);
  const sightings = kinds.flatMap(({ found }) => found);
  const rarity = (sightings[0]?.weights ?? []).map((_, i) =>
    Math.log(1 + searched / Math.max(1, sightings.filter(({ weights }) => weights[i]).length)),
  );
  return sightings
    .map((sighting) => {
      const sum = sighting.weights.reduce((total, weight, i) => total + weight * (rarity[i] ?? 0), 0);
      return { sighting, score: sum * sighting.weights.filter(Boolean).length };
    })
    .sort((a, b) => b.score - a.score)
    .map(({ sighting }) => sighting);
}

/** Folding changes a text's length, so an offset into the folded text is found again step by step. */
function snippetAt(content: string, foldedOffset: number): string {
  let offset = 0;
  let left = foldedOffset;
  for (const step of [4_096, 16]) {
    while (offset < content.length) {
      const { length } = fold(content.slice(offset, offset + step));
      if (length > left) break;
      left -= length;
      offset += step;
    }
  }
  const start = Math.max(0, offset - SNIPPET_BEFORE);
  const end = start + SNIPPET_CHARS;
  // Going through bytes mends a cut surrogate pair, and makes a copy where a slice would keep the whole note in memory.
  const text = Buffer.from(content.slice(start, end)).toString().replace(/\s+/g, ' ').trim();
  return `${start > 0 ? '…' : ''}${text}${end < content.length ? '…' : ''}`;
}
