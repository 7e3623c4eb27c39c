import type { Span } from '../core/secrets.js';
import { type Form, patternOf } from './forms.js';

/** Says where in a text something lies. */
export type Finder = (text: string) => Span[];

const KEY_CHARS = 4;
const MAX_STRIDE = 8;
/** Four bytes are read at once far faster than four characters, so a long text is copied here a block at a time. */
const block = Buffer.alloc(32 * 1024);
const blockView = new DataView(block.buffer, block.byteOffset, block.length);
const LONG_CHARS = 256;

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
 * Anchors by the keys that they hold. Entry `n` is the key that starts `n % stride` characters before the last one of
 * anchor `n / stride`. It is held in typed arrays, since each secret has about eighty entries.
 */
interface Index {
  anchors: readonly Anchor[];
  /** Every anchor holds a key at this many offsets in a row, so a scan that looks only this often meets one. */
  stride: number;
  keys: Int32Array;
  /** For each slot, a word with a bit set for each of its keys, which answers "no" for nearly every other key. */
  filter: Int32Array;
  /** For each slot its first entry, and for each entry the next in its slot, or -1. */
  first: Int32Array;
  next: Int32Array;
  /** A key's slot is what is left of it after this shift. */
  shift: number;
}

/**
 * Finds any number of forms at the cost of one. Keys of four characters are read from the text and looked up among
 * the anchors, and a form's own pattern is tried only where its whole anchor stands.
 */
export function createFinder(forms: readonly Form[]): Finder {
  const anchors = forms.map(anchorOf);
  const index = indexOf(anchors.filter(({ run }) => run.length >= KEY_CHARS));
  // Longest first, since the first alternative that matches wins.
  const unanchored = anchors
    .flatMap(({ form, run }) => (run.length >= KEY_CHARS ? [] : patternOf(form, 0)))
    .sort((a, b) => b.length - a.length);
  const rest = unanchored.length > 0 && new RegExp(unanchored.join('|'), 'g');

  return (text) => {
    const spans = rest ? spansOf(rest, text) : [];
    if (index.anchors.length > 0) scan(index, text, spans);
    return spans;
  };
}

function anchorOf(form: Form): Anchor {
  const run = form.text.match(/[a-z\d]+/gi)?.reduce((a, b) => (b.length > a.length ? b : a)) ?? '';
  return { form, run: form.wide ? [...run].join('\0') : run, at: form.text.indexOf(run) };
}

function indexOf(anchors: readonly Anchor[]): Index {
  const stride = anchors.reduce((least, { run }) => Math.min(least, run.length - KEY_CHARS + 1), MAX_STRIDE);
  const keys = new Int32Array(anchors.length * stride);
  const bits = Math.ceil(Math.log2(keys.length + 1)) + 1;
  const [filter, first, next] = [new Int32Array(2 ** bits), new Int32Array(2 ** bits).fill(-1), keys.slice()];
  const shift = 30 - bits;
  let entry = 0;
  for (const anchor of anchors) {
    for (let back = 0; back < stride; back++, entry++) {
      const key = keyOf(fourAt(anchor.run, lastKeyOf(anchor) - back));
      const slot = key >>> shift;
      keys[entry] = key;
      filter[slot] = (filter[slot] ?? 0) | bitOf(key, shift);
      next[entry] = first[slot] ?? -1;
      first[slot] = entry;
    }
  }
  return { anchors, stride, keys, filter, first, next, shift };
}

/** The end of a run says more than its start, which is often a prefix that many keys share. */
function lastKeyOf({ run }: Anchor): number {
  return run.length - KEY_CHARS;
}

function scan({ anchors, stride, keys, filter, first, next, shift }: Index, text: string, spans: Span[]): void {
  // A secret that repeats itself would otherwise be found again at each offset of a text that does.
  let foundUpTo: Map<Anchor, number> | undefined;
  for (let at = 0; at + KEY_CHARS <= text.length; ) {
    const start = at;
    const end = Math.min(start + block.length, text.length);
    const isLong = end - start > LONG_CHARS;
    if (isLong) block.write(text.slice(start, end), 'latin1');
    for (; at + KEY_CHARS <= end; at += stride) {
      const key = keyOf(isLong ? blockView.getInt32(at - start) : fourAt(text, at));
      if (((filter[key >>> shift] ?? 0) & bitOf(key, shift)) === 0) continue;
      for (let entry = first[key >>> shift] ?? -1; entry >= 0; entry = next[entry] ?? -1) {
        const anchor = keys[entry] === key && anchors[Math.floor(entry / stride)];
        if (!anchor) continue;
        const runStart = at - lastKeyOf(anchor) + (entry % stride);
        const span = runStart >= (foundUpTo?.get(anchor) ?? 0) && confirm(anchor, text, runStart);
        if (!span) continue;
        foundUpTo ??= new Map();
        foundUpTo.set(anchor, span[1]);
        spans.push(span);
      }
    }
  }
}

/** The low bytes of four characters, as Latin-1 has them. That may bring a false key, which `confirm` rejects. */
function fourAt(text: string, at: number): number {
  let four = 0;
  for (let i = 0; i < KEY_CHARS; i++) four = (four << 8) | (text.charCodeAt(at + i) & 0xff);
  return four;
}

/** Knuth's multiplicative hash, cut to the 30 bits that V8 holds without allocating. */
function keyOf(fourBytes: number): number {
  return Math.imul(fourBytes, 0x9e3779b1) >>> 2;
}

/** One of a word's bits, chosen by the five bits of the key that follow its slot. */
function bitOf(key: number, shift: number): number {
  return 1 << ((key >>> (shift - 5)) & 31);
}

export function spansOf(pattern: RegExp, text: string): Span[] {
  if (text.search(pattern) < 0) return [];
  return Array.from(text.matchAll(pattern), ({ index, 0: found }) => [index, index + found.length]);
}

function confirm(anchor: Anchor, text: string, runStart: number): Span | undefined {
  if (!text.startsWith(anchor.run, runStart)) return undefined;
  anchor.pattern ??= new RegExp(patternOf(anchor.form, anchor.at), 'y');
  anchor.pattern.lastIndex = runStart;
  const found = anchor.pattern.exec(text);
  return found ? [found.index - (found[1]?.length ?? 0), anchor.pattern.lastIndex] : undefined;
}
