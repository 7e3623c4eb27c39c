import type { Scrubber } from '../core/call.js';
import { markSpans, mergeSpans, REDACTED, type Span } from '../core/secrets.js';
import { ESCAPED_LETTERS, findUnder, WRAPS } from './disguises.js';
import { createFinder, type Finder, spansOf } from './finder.js';
import { formsOf } from './forms.js';

/** A `shape` must match nothing shorter. */
const MIN_SHAPE_CHARS = 32;

const secretsOf = new WeakMap<Scrubber, ReadonlySet<string>>();

/**
 * Finds secrets in plain text, UTF-16 and base64 at any alignment, with any of their characters percent-encoded or
 * escaped for JSON or HTML. `shape` is a global pattern for further secrets, which are known only by how they look.
 * `chosen` are further secrets, which the reader of the text has stored.
 */
export function createScrubber(secrets: readonly string[], shape?: RegExp, chosen: readonly string[] = []): Scrubber {
  const known = new Set([...secrets, ...chosen].filter(Boolean));
  if (known.size === 0 && !shape) return (text) => text;
  const findAll = finderOf([...known], shape);
  let apart: [given: Finder, chosen: Finder] | undefined;
  function scrubber(text: string): string {
    const spans = findAll(text);
    if (spans.length === 0 || chosen.length === 0) return markSpans(text, spans);
    apart ??= [finderOf(secrets, shape), finderOf(chosen)];
    return markSpans(text, withoutGuesses(apart[0](text), apart[1](text)));
  }
  if (!shape) secretsOf.set(scrubber, known);
  return scrubber;
}

function finderOf(secrets: readonly string[], shape?: RegExp): Finder {
  const forms = secrets.filter(Boolean).flatMap(formsOf);
  const findKnown = createFinder(forms);
  const find = (text: string): Span[] => (shape ? findKnown(text).concat(spansOf(shape, text)) : findKnown(text));
  // Most texts are one short word. No escape or disguise makes a form shorter.
  const shortest = forms.reduce((least, { text }) => Math.min(least, text.length), MIN_SHAPE_CHARS);
  return (text) =>
    text.length < shortest
      ? []
      : find(text).concat(findUnder(WRAPS, text, find), findUnder(ESCAPED_LETTERS, text, find));
}

/**
 * A member could store the text before a team's secret with a guess at its first letter, and see whether the mark grows.
 * So a chosen secret counts only where it neither begins nor ends inside another.
 */
function withoutGuesses(given: Span[], chosen: Span[]): Span[] {
  const others = mergeSpans(given);
  function isInside(offset: number): boolean {
    let [low, high] = [0, others.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const [start, end] = others[middle] ?? [0, 0];
      if (offset <= start) high = middle;
      else if (offset >= end) low = middle + 1;
      else return true;
    }
    return false;
  }
  return others.concat(chosen.filter(([start, end]) => !isInside(start) && !isInside(end)));
}

/** Whether a scrubber looks for nothing but these secrets. */
export function isCoveredBy(secrets: ReadonlySet<string>, scrubber: Scrubber): boolean {
  const own = secretsOf.get(scrubber);
  return own !== undefined && [...own].every((secret) => secrets.has(secret));
}

const findMark = createFinder(formsOf(REDACTED));

/** Whether a text holds the mark in any form that a secret can take, as when a scrubbed file is sent back as base64. */
export function holdsMark(text: string): boolean {
  return findMark(text).length > 0 || findUnder(WRAPS, text, findMark).length > 0;
}
