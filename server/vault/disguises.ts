import { mergeSpans, SECRET_REACH, type Span } from '../core/secrets.js';
import type { Finder } from './finder.js';

/** Something in a text that keeps a secret's characters from standing side by side. */
export interface Disguise {
  found: RegExp;
  /** What one occurrence stands for. */
  read(found: string): string;
}

/** A line end, plain or escaped for JSON, after a run of base64: MIME, PEM and GitHub's contents API all wrap it. */
export const WRAPS: Disguise = {
  found: /(\r?\n|(?:\\{1,2}r)?\\{1,2}n)(?<=(?:[\w+/-]|\\[/u]){40}\1) */g,
  read: () => '',
};

const HEX = '(?:3\\d|[46][1-9a-fA-F]|[57][\\daA])';
const DECIMAL = '(?:4[89]|5[0-7]|6[5-9]|[78]\\d|9[07-9]|1[01]\\d|12[0-2])';

/** Few encoders escape a letter or digit, and a pattern that allowed for it at each one would slow every scrub. */
export const ESCAPED_LETTERS: Disguise = {
  found: new RegExp(`%(?:25)?${HEX}|\\\\{1,2}u00${HEX}|&#(?:[xX]0*${HEX}|0*${DECIMAL});`, 'g'),
  read: (found) =>
    String.fromCharCode(
      /^&#\d/.test(found) ? Number(found.slice(2, -1)) : Number.parseInt(found.replace(';', '').slice(-2), 16),
    ),
};

/** Where in `text` lies what `find` finds once a disguise is taken off. */
export function findUnder(disguise: Disguise, text: string, find: Finder): Span[] {
  return stretchesWith(disguise, text).flatMap(([from, to]) =>
    findInStretch(disguise, text.slice(from, to), find)
      // What touches a cut may be only part of a word. It is too far from the disguise to have needed this search.
      .filter(([start, end]) => (start > 0 || from === 0) && (from + end < to || to === text.length))
      .map(([start, end]): Span => [from + start, from + end]),
  );
}

/** The parts of a text that are within a secret's reach of a disguise. Binary data holds a few by chance. */
function stretchesWith({ found: pattern }: Disguise, text: string): Span[] {
  const stretches: Span[] = [];
  for (let place = pattern.exec(text); place; place = pattern.exec(text)) {
    // The next SECRET_REACH characters are skipped, so the stretch covers the reach of any disguise among them too.
    pattern.lastIndex += SECRET_REACH;
    stretches.push([Math.max(place.index - SECRET_REACH, 0), Math.min(pattern.lastIndex + SECRET_REACH, text.length)]);
  }
  return mergeSpans(stretches);
}

function findInStretch(disguise: Disguise, text: string, find: Finder): Span[] {
  const spans = find(text.replace(disguise.found, disguise.read));
  if (spans.length === 0) return spans;

  const places = text.matchAll(disguise.found);
  let [place, removed] = [places.next().value, 0];
  /** Offsets come in rising order. A line end that lies just at an edge of a span stays outside it. */
  function inText(offset: number, isStart: boolean): number {
    for (; place; place = places.next().value) {
      const { length } = disguise.read(place[0]);
      if (place.index - removed >= offset + (isStart && length === 0 ? 1 : 0)) break;
      removed += place[0].length - length;
    }
    return offset + removed;
  }
  return mergeSpans(spans).map(([start, end]) => [inText(start, true), inText(end, false)]);
}
