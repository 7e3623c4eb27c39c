import type { Scrubber } from '../core/call.js';
import { markSpans, REDACTED, type Span } from '../core/secrets.js';
import { ESCAPED_LETTERS, findUnder, WRAPS } from './disguises.js';
import { createFinder, spansOf } from './finder.js';
import { formsOf } from './forms.js';

const secretsOf = new WeakMap<Scrubber, ReadonlySet<string>>();

/**
 * Finds secrets in plain text, UTF-16 and base64 at any alignment, with any of their characters percent-encoded or
 * escaped for JSON or HTML. `shape` is a global pattern for further secrets, which are known only by how they look.
 */
export function createScrubber(secrets: readonly string[], shape?: RegExp): Scrubber {
  const known = new Set(secrets.filter(Boolean));
  if (known.size === 0 && !shape) return (text) => text;
  const findKnown = createFinder([...known].flatMap(formsOf));
  const find = (text: string): Span[] => (shape ? findKnown(text).concat(spansOf(shape, text)) : findKnown(text));
  const scrubber: Scrubber = (text) =>
    markSpans(text, find(text).concat(findUnder(WRAPS, text, find), findUnder(ESCAPED_LETTERS, text, find)));
  if (!shape) secretsOf.set(scrubber, known);
  return scrubber;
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
