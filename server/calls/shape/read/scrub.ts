import { SECRET_REACH } from '../../../core/secrets.js';
import type { Pieces } from '../../kept/chunks.js';
import { scrubBytePieces, scrubPieces, WINDOW_CHARS } from '../../kept/scrub-pieces.js';
import type { Outside } from '../outside.js';

/** JSON that holds a secret is scrubbed a value at a time, which is slower. */
const SLICE_CHARS = 64 * 1024;

export async function scrubText(text: string, { scrubHead }: Outside): Promise<string> {
  let [scrubbed, isSame] = ['', true];
  for await (const piece of scrubPieces([text], scrubHead)) {
    isSame &&= piece === text.slice(scrubbed.length, scrubbed.length + piece.length);
    scrubbed += piece;
  }
  // The pieces would become a second copy of the text.
  return isSame && scrubbed.length === text.length ? text : scrubbed;
}

export function scrubbedBytes(pieces: Pieces, { scrubHead }: Outside): AsyncGenerator<Buffer> {
  return scrubBytePieces(pieces, scrubHead);
}

/** Scrubs compact JSON of any length so that it stays JSON, unless a secret lies across several of its values. */
export async function scrubWholeJson(json: string, outside: Outside): Promise<{ text: string; isJson: boolean }> {
  if (json.length <= SLICE_CHARS) return outside.scrubJson(json);
  if (!(await holdsSecret(json, outside))) return { text: json, isJson: true };

  let [text, done, isJson] = ['', 0, true];
  async function scrubUpTo(end: number): Promise<void> {
    const slice = await outside.scrubJson(json.slice(done, end));
    [text, done, isJson] = [text + slice.text, end, isJson && slice.isJson];
  }
  // With the escapes blanked out, every quote that is left starts or ends a string.
  for (const { index, 0: token } of json.replace(/\\./g, '__').matchAll(/"[^"]*"|,/g)) {
    if (token.length > SLICE_CHARS) {
      await scrubUpTo(index);
      done = index + token.length;
      text += JSON.stringify(await scrubText(JSON.parse(json.slice(index, done)), outside));
    } else if (index - done > SLICE_CHARS) await scrubUpTo(index);
  }
  await scrubUpTo(json.length);
  const again = await scrubText(text, outside);
  return { text: again, isJson: isJson && again === text };
}

async function holdsSecret(text: string, outside: Outside): Promise<boolean> {
  for (let at = 0; at < text.length; at += WINDOW_CHARS) {
    if (await outside.holdsSecret(text.slice(at, at + WINDOW_CHARS + SECRET_REACH))) return true;
  }
  return false;
}
