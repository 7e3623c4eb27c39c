import iconv from 'iconv-lite';
import { ReacherError } from '../../../core/errors.js';
import { countValues } from '../../../core/formats/json.js';
import type { Lens, Payload } from '../../../core/payload.js';
import { collectGarbage } from '../../budget/garbage.js';
import { asBuffer, CHUNK_BYTES, type Pieces } from '../../kept/chunks.js';
import { packsSecret } from '../../kept/packed-secrets.js';
import { scrubPieces } from '../../kept/scrub-pieces.js';
import type { Outside } from '../outside.js';
import type { Body } from '../source.js';
import { collect } from './bytes.js';
import { compact } from './join.js';
import { scrubbedBytes, scrubText, scrubWholeJson } from './scrub.js';

/** Past these, parsing would take more memory than a worker has. */
const MAX_TAGS = 200_000;
const MAX_JSON_VALUES = 3_500_000;
const LARGE_HTML_CHARS = 8_000_000;

export const NOT_CONVERTED = 'format was not applied: the body is not HTML or PDF.';

/** A body, and the fields that say more about it. */
export interface Read {
  body?: Body;
  fields?: object;
}

export interface Reading {
  lens: Lens;
  outside: Outside;
  /** Set once parsing has run out of memory. */
  asPlainText?: boolean;
}

/** Decodes text. Each step that can uncover a secret is followed by a scrub, and none cuts or picks. */
export async function readText({ kind, charset, parts }: Payload, reading: Reading): Promise<Read | undefined> {
  const { lens, outside, asPlainText } = reading;
  const texts = await decoded(parts, charset, outside);
  const unconverted = lens.format === 'markdown' && kind !== 'html' ? NOT_CONVERTED : undefined;
  const plain = async (note?: string): Promise<Read> => ({
    body: { kind: kind === 'html' ? kind : 'text', text: await scrubText(texts.join('\n'), outside) },
    fields: { note: note ?? unconverted },
  });

  // With `pick` the caller expects JSON, and file hosts and scripts often give that a wrong type.
  if (kind === 'json' || lens.pick?.length) {
    if (asPlainText || holdsMoreThan(MAX_JSON_VALUES, countValues, texts)) {
      return plain('This has too many values to parse, so it is shown as text');
    }
    const json = compact(texts);
    if (json !== undefined) {
      texts.length = 0;
      const { text, isJson } = await scrubWholeJson(json, outside);
      return { body: { kind: isJson ? 'json' : 'text', text }, fields: { note: unconverted } };
    }
  }

  if (kind === 'bytes') return undefined;
  if (kind !== 'html' || lens.format !== 'markdown') return plain();
  if (asPlainText || holdsMoreThan(MAX_TAGS, countTags, texts)) {
    return plain('This page is too large to convert to Markdown, so it is shown as HTML');
  }
  const { toMarkdown } = await import('./markdown.js');
  const html = await scrubText(texts.splice(0).join('\n'), outside);
  // Converting takes ten times a page's size, so for a large one its bytes are let go, and garbage before and after.
  parts.length = 0;
  if (html.length > LARGE_HTML_CHARS) collectGarbage('thorough');
  const markdown = toMarkdown(html);
  if (html.length > LARGE_HTML_CHARS) collectGarbage('thorough');
  return { body: { kind: 'markdown', text: await scrubText(markdown, outside) } };
}

async function decoded(parts: Buffer[], charset: string, outside: Outside): Promise<string[]> {
  const texts: string[] = [];
  for (const part of parts) {
    // Read in the wrong charset, a secret would be unrecognisable to us and still recoverable.
    const bytes = charset === 'utf-8' ? part : await collect(scrubbedBytes([part], outside));
    texts.push(iconv.decode(bytes ?? Buffer.alloc(0), charset));
  }
  return texts;
}

/** Decoded and scrubbed as it passes, for text that is too long to hold. */
export function streamText(pieces: Pieces, charset: string, outside: Outside): AsyncGenerator<string> {
  async function* decoding(): AsyncGenerator<string> {
    const decoder = iconv.getDecoder(charset);
    for await (const piece of charset === 'utf-8' ? pieces : scrubbedBytes(pieces, outside)) {
      yield decoder.write(asBuffer(piece));
    }
    yield decoder.end() ?? '';
  }
  return scrubPieces(decoding(), outside.scrubHead);
}

export async function asBase64(pieces: Pieces, outside: Outside): Promise<Read> {
  const bytes = (await collect(scrubbedBytes(pieces, outside))) ?? Buffer.alloc(0);
  const chunk = async (position: number): Promise<Buffer> =>
    bytes.subarray(position * CHUNK_BYTES).subarray(0, CHUNK_BYTES);
  if (await packsSecret(outside, bytes.length, chunk)) {
    throw new ReacherError('holds_secret', 'This archive has a stored secret inside, so its bytes are not shown', {
      hint: 'Leave format out, and read it unpacked or by entry.',
    });
  }
  return { body: { kind: 'text', text: bytes.toString('base64') }, fields: { encoding: 'base64' } };
}

function holdsMoreThan(limit: number, countIn: (text: string) => number, texts: string[]): boolean {
  const sum = (measure: typeof countIn): number => texts.reduce((total, text) => total + measure(text), 0);
  return sum(({ length }) => length) > limit && sum(countIn) > limit;
}

function countTags(html: string): number {
  let count = 0;
  for (let at = html.indexOf('<'); at >= 0; at = html.indexOf('<', at + 1)) count++;
  return count;
}
