import type { Span } from '../core/secrets.js';
import { type Form, patternOf } from './forms.js';

/** Says where in a text something lies. */
export type Finder = (text: string) => Span[];

const KEY_CHARS = 4;

/** A form's longest run of letters and digits, which stands unchanged however the rest is escaped. */
interface Anchor {
  form: Form;
  run: string;
  /** Where the run starts in the form. */
  at: number;
  /** Compiled when the run is first seen, which for most is never. */
  pattern?: RegExp;
}

/**
 * Finds any number of forms in one pass. The last four characters read are looked up among the ends of the anchors,
 * and a form's own pattern is tried only where its whole anchor stands.
 */
export function createFinder(forms: readonly Form[]): Finder {
  const anchors = new Map<number, Anchor[]>();
  const unanchored: string[] = [];
  for (const form of forms) {
    const run = form.text.match(/[a-z\d]+/gi)?.reduce((a, b) => (b.length > a.length ? b : a)) ?? '';
    if (run.length < KEY_CHARS) {
      unanchored.push(patternOf(form, 0));
      continue;
    }
    const key = Buffer.from(run.slice(-KEY_CHARS)).readInt32BE();
    const anchor = { form, run: form.wide ? [...run].join('\0') : run, at: form.text.indexOf(run) };
    if (!anchors.get(key)?.push(anchor)) anchors.set(key, [anchor]);
  }

  // A sparse table answers "no" for nearly every position, and far faster than the map can.
  const bits = Math.min(20, Math.ceil(Math.log2(anchors.size + 1)) + 8);
  const table = new Uint8Array(2 ** bits);
  for (const key of anchors.keys()) table[slotOf(key, bits)] = 1;
  // Longest first, since the first alternative that matches wins.
  const rest = unanchored.length > 0 && new RegExp(unanchored.sort((a, b) => b.length - a.length).join('|'), 'g');

  return (text) => {
    const spans = rest ? spansOf(rest, text) : [];
    let key = 0;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === 0) continue;
      key = (key << 8) | (code & 0xff);
      if (table[slotOf(key, bits)] === 0) continue;
      for (const anchor of anchors.get(key) ?? []) {
        const span = confirm(anchor, text, at + 1);
        if (span) spans.push(span);
      }
    }
    return spans;
  };
}

export function spansOf(pattern: RegExp, text: string): Span[] {
  if (text.search(pattern) < 0) return [];
  return Array.from(text.matchAll(pattern), ({ index, 0: found }) => [index, index + found.length]);
}

/** Knuth's multiplicative hash. */
function slotOf(key: number, bits: number): number {
  return Math.imul(key, 0x9e3779b1) >>> (32 - bits);
}

function confirm(anchor: Anchor, text: string, runEnd: number): Span | undefined {
  if (!text.endsWith(anchor.run, runEnd)) return undefined;
  anchor.pattern ??= new RegExp(patternOf(anchor.form, anchor.at), 'y');
  anchor.pattern.lastIndex = runEnd - anchor.run.length;
  const found = anchor.pattern.exec(text);
  return found ? [found.index - (found[1]?.length ?? 0), anchor.pattern.lastIndex] : undefined;
}
