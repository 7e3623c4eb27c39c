import type { Scrubber } from '../../core/call.js';
import { REDACTED } from '../../core/secrets.js';

/** Whether a command line may print a dump, which people ask for to see a file's line ends. */
export const DUMPS = /\b(?:xxd|hexdump|hd|od)\b/;

const MAX_ROW_CHARS = 400;
/** The bytes in a row of `xxd`, or of `hexdump -C` and `od -t x1`. */
const HEX = /^[\da-f]{6,8}(?::((?: [\da-f]{2,32})+)|((?: {1,2}[\da-f]{2}(?!\S)){1,16}))/i;
/** A row of `od -c` or `od -a`, which give each byte four columns. */
const SPACED = /^(?:[\da-f]{6,8})?((?: {3}.| {2}\S{2}| \w{3})+)$/;

/** The bytes of a row as Latin-1, or nothing for a line that is no row. A byte that `od` only names is a dot. */
function textOf(row: string): string {
  const [, cells] = SPACED.exec(row) ?? [];
  if (cells) return cells.replace(/ {3}(.)|.{4}/g, (_, char?: string) => char ?? '.');
  const [, grouped, single = ''] = HEX.exec(row) ?? [];
  return Buffer.from((grouped ?? single).replaceAll(' ', ''), 'hex').toString('latin1');
}

/** Hides the rows of a dump from its first secret to its last. No row holds a whole one, so `scrub` alone finds none. */
export function hideInDumps(text: string, scrub: Scrubber): string {
  const rows = text.split('\n');
  const texts = rows.map((row) => (row.length > MAX_ROW_CHARS ? '' : textOf(row)));
  const whole = texts.join('');
  const scrubbed = scrub(whole);
  if (scrubbed === whole) return text;
  let [start, after] = [0, 0];
  while (whole[start] === scrubbed[start]) start++;
  while (whole.at(-1 - after) === scrubbed.at(-1 - after)) after++;
  let end = 0;
  return rows
    .map((row, index) => {
      const from = end;
      end += texts[index]?.length ?? 0;
      return from < end && end > start && from < whole.length - after ? REDACTED : row;
    })
    .join('\n');
}
