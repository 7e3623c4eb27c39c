import type { Search } from '../../../core/payload.js';
import { boundary } from '../measure.js';
import { alternativesOf, fold, type Needle, needleOf } from './needle.js';

/** A longer line, as in a minified file, is shown only round what was found. */
const LONG_LINE = 2_000;
const ROUND_A_HIT = 200;
/** A line that is still longer is searched in pieces, which overlap by more than any needle. */
const MAX_PIECE = 1 << 20;
const OVERLAP = 1_000;
const MAX_SHOWN_CHARS = 4_000_000;

export interface Found {
  text: string;
  /** How many lines hold the text, whether or not they are all shown. */
  matches?: number;
  note?: string;
}

export function searchText(text: string, search: Search): Found {
  const searcher = createSearcher(search);
  searcher.push(text);
  return searcher.end();
}

export async function searchPieces(pieces: AsyncIterable<string>, search: Search): Promise<Found> {
  const searcher = createSearcher(search);
  for await (const piece of pieces) searcher.push(piece);
  return searcher.end();
}

interface Searcher {
  push(text: string): void;
  end(): Found;
}

function createSearcher({ find, context = 0, tail, firstLine = 1 }: Search): Searcher {
  return find === undefined
    ? createTail(tail ?? 1)
    : createGrep(needleOf(alternativesOf(find)), context, firstLine, tail);
}

function createTail(count: number): Searcher {
  let [kept, wasCut] = ['', false];
  return {
    push(text) {
      kept = lastLines(kept + text, count);
      if (kept.length < MAX_SHOWN_CHARS) wasCut = false;
      else [kept, wasCut] = [kept.slice(boundary(kept, kept.length - MAX_SHOWN_CHARS)), true];
    },
    end: () => ({ text: kept, note: wasCut ? `Only the last ${MAX_SHOWN_CHARS} characters are shown` : undefined }),
  };
}

function lastLines(text: string, count: number): string {
  let at = text.length - 1;
  for (let left = count; left > 0; left--) {
    at = at > 0 ? text.lastIndexOf('\n', at - 1) : -1;
    if (at < 0) return text;
  }
  return text.slice(at + 1);
}

/** Writes lines as `grep -n` does: `12:` before a match, `11-` before its context, and `--` between groups. */
function createGrep(needle: Needle, context: number, firstLine: number, tail = Infinity): Searcher {
  let shown: string[] = [];
  let before: [number: number, line: string][] = [];
  let [pending, number, chars, matches, lastMatch, lastShown] = ['', firstLine, 0, 0, -Infinity, 0];

  function show(at: number, mark: string, text: string): void {
    if (chars > MAX_SHOWN_CHARS && tail === Infinity) return;
    if (context > 0 && lastShown > 0 && at > lastShown + 1) shown.push('--');
    // Joining copies the line, which would otherwise keep all the text round it in memory.
    shown.push([at, mark, text].join(''));
    [lastShown, chars] = [at, chars + text.length + 10];
    if (shown.length > tail * 2) shown = shown.slice(-tail);
  }

  function read(line: string): void {
    const folded = fold(line);
    if (needle.isIn(folded)) {
      for (const [at, earlier] of context > 0 ? before.slice(-context) : []) show(at, '-', earlier);
      for (const text of line.length > LONG_LINE ? roundHits(line, folded, needle) : [line]) show(number, ':', text);
      if (lastMatch !== number) matches++;
      [before, lastMatch] = [[], number];
    } else if (number - lastMatch > context) {
      if (context > 0 && before.push([number, clip(line)]) > context * 2) before = before.slice(-context);
    } else if (number > lastShown) show(number, '-', clip(line));
  }

  return {
    push(text) {
      let start = 0;
      for (let end = text.indexOf('\n'); end >= 0; start = end + 1, end = text.indexOf('\n', start), number++) {
        const line = pending + text.slice(start, end);
        read(line.endsWith('\r') ? line.slice(0, -1) : line);
        pending = '';
      }
      pending += text.slice(start);
      if (pending.length <= MAX_PIECE) return;
      read(pending);
      pending = pending.slice(needle.isIn(fold(pending.slice(-OVERLAP))) ? pending.length : -OVERLAP);
    },
    end() {
      if (pending) read(pending);
      const wasCut = chars > MAX_SHOWN_CHARS && tail === Infinity;
      const note = wasCut ? `Matches after line ${lastShown} are counted but not shown: find less` : undefined;
      return { text: shown.slice(-tail).join('\n'), matches, note };
    },
  };
}

function clip(line: string): string {
  return line.length > LONG_LINE ? `${line.slice(0, boundary(line, ROUND_A_HIT))}…` : line;
}

function* roundHits(line: string, folded: string, { alternatives }: Needle): Generator<string> {
  // Folding lengthens a few letters, such as ß. Where it has, places are found again with those letters left alone.
  const aligned = folded.length === line.length ? folded : line.replace(/[a-z]+|[^\0-\x7f]/gu, foldInPlace);
  const next = alternatives.map((one) => ({ one, at: aligned.indexOf(one) }));
  if (next.every(({ at }) => at < 0)) yield clip(line);
  for (let done = 0; ; ) {
    for (const it of next) if (it.at >= 0 && it.at < done) it.at = aligned.indexOf(it.one, done);
    const [hit] = next.filter(({ at }) => at >= 0).sort((a, b) => a.at - b.at);
    if (!hit) return;
    const start = boundary(line, Math.max(hit.at - ROUND_A_HIT, 0));
    const end = boundary(line, hit.at + hit.one.length + ROUND_A_HIT);
    yield `${start > 0 ? '…' : ''}${line.slice(start, end)}${end < line.length ? '…' : ''}`;
    done = Math.max(end - Math.max(...alternatives.map((one) => one.length)) + 1, hit.at + hit.one.length);
  }
}

function foldInPlace(letters: string): string {
  const folded = letters.toUpperCase();
  return folded.length === letters.length ? folded : letters;
}
