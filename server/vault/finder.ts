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

/** Anchors by the keys that they hold, each with the key's offset in its run. */
interface Index {
  /** Every anchor holds a key at this many offsets in a row, so a scan that looks only this often meets one. */
  stride: number;
  anchors: Map<number, [Anchor, number][]>;
  /** A sparse table answers "no" for nearly every key, and far faster than the map can. */
  table: Uint8Array;
  bits: number;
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
    if (index.anchors.size > 0) scan(index, text, spans);
    return spans;
  };
}

function anchorOf(form: Form): Anchor {
  const run = form.text.match(/[a-z\d]+/gi)?.reduce((a, b) => (b.length > a.length ? b : a)) ?? '';
  return { form, run: form.wide ? [...run].join('\0') : run, at: form.text.indexOf(run) };
}

function indexOf(all: readonly Anchor[]): Index {
  const stride = all.reduce((least, { run }) => Math.min(least, run.length - KEY_CHARS + 1), MAX_STRIDE);
  const anchors: Index['anchors'] = new Map();
  for (const anchor of all) {
    // The end of a run says more than its start, which is often a prefix that many keys share.
    const last = anchor.run.length - KEY_CHARS;
    for (let offset = last; offset > last - stride; offset--) {
      const key = keyOf(fourAt(anchor.run, offset));
      if (!anchors.get(key)?.push([anchor, offset])) anchors.set(key, [[anchor, offset]]);
    }
  }
  const bits = Math.min(20, Math.ceil(Math.log2(anchors.size + 1)) + 6);
  const table = new Uint8Array(2 ** bits);
  for (const key of anchors.keys()) table[slotOf(key, bits)] = 1;
  return { stride, anchors, table, bits };
}

function scan({ stride, anchors, table, bits }: Index, text: string, spans: Span[]): void {
  // A secret that repeats itself would otherwise be found again at each offset of a text that does.
  let foundUpTo: Map<Anchor, number> | undefined;
  for (let at = 0; at + KEY_CHARS <= text.length; ) {
    const start = at;
    const end = Math.min(start + block.length, text.length);
    const isLong = end - start > LONG_CHARS;
    if (isLong) block.write(text.slice(start, end), 'latin1');
    for (; at + KEY_CHARS <= end; at += stride) {
      const key = keyOf(isLong ? blockView.getInt32(at - start) : fourAt(text, at));
      if (table[slotOf(key, bits)] === 0) continue;
      for (const [anchor, offset] of anchors.get(key) ?? []) {
        const span = at - offset >= (foundUpTo?.get(anchor) ?? 0) && confirm(anchor, text, at - offset);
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

function slotOf(key: number, bits: number): number {
  return key >>> (30 - bits);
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
