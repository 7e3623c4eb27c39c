const MAX_COUNTED = 20;
const SNIPPET_BEFORE = 60;
const SNIPPET_CHARS = 200;

/** What ranking needs of one entry, so that its content can be let go. */
export interface Sighting {
  id: string;
  file: string;
  snippet: string;
  /** For each term, between 0 and 4. */
  weights: number[];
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

export function sight(
  terms: readonly string[],
  { id, file, heading, content }: { id: string; file: string; heading: string; content: string },
): Sighting {
  const [head, body] = [fold(heading), fold(content)];
  const counts = terms.map((term) => body.split(term, MAX_COUNTED + 1).length - 1);
  // Repeats count for less and less, and never for as much as the title.
  const weights = terms.map((term, i) => {
    const count = Math.max(0, counts[i] ?? 0);
    return (head.includes(term) ? 3 : 0) + (count > 0 ? 0.5 + count / (2 * count + 4) : 0);
  });
  const [telling] = terms.filter((term) => body.includes(term)).sort((a, b) => b.length - a.length);
  return { id, file, weights, snippet: snippetAt(content, telling ? body.indexOf(telling) : 0) };
}

/** Best first: a term that few entries have counts for more. Ties keep their order. */
export function rank(sightings: readonly Sighting[]): Omit<Sighting, 'weights'>[] {
  const rarity = (sightings[0]?.weights ?? []).map((_, i) =>
    Math.log(1 + sightings.length / Math.max(1, sightings.filter(({ weights }) => weights[i]).length)),
  );
  return sightings
    .map(({ weights, ...match }) => {
      const sum = weights.reduce((total, weight, i) => total + weight * (rarity[i] ?? 0), 0);
      return { match, score: sum * weights.filter(Boolean).length };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ match }) => match);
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
  const text = content.slice(start, end).toWellFormed().replace(/\s+/g, ' ').trim();
  return `${start > 0 ? '…' : ''}${text}${end < content.length ? '…' : ''}`;
}
