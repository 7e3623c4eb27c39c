import { isUtf8 } from 'node:buffer';
import { MAX_WHOLE_BYTES } from '../../../core/budget.js';
import { messageOf, ReacherError } from '../../../core/errors.js';
import { stringifyJson } from '../../../core/formats/json.js';
import { looksInside, searches } from '../../../core/payload.js';
import type { SavedFile } from '../../../core/ports/files.js';
import { inChunks } from '../../kept/chunks.js';
import { searchPieces } from '../find/lines.js';
import { type Bytes, collect, packingOf, peek } from './bytes.js';
import { kindOf } from './kind.js';
import { scrubText, scrubWholeJson } from './scrub.js';
import { asBase64, NOT_CONVERTED, type Read, type Reading, readText, streamText } from './text.js';
import { type Content, contentOf, entriesOf, inflated, limited, whole } from './unpack.js';

const LOSSY = 'This is not valid UTF-8, so some bytes are shown as U+FFFD.';
const SEND_IT = 'Pass it as file to send it on.';
/** About what a reply's headers and other fields take of a page. */
const FRAME_CHARS = 400;

export interface Opening extends Reading {
  maxChars: number;
  /** The file that these bytes are, if they have been saved. */
  saved?: SavedFile;
  /** Whether small bytes are shown as text if they are text. A reply's Content-Type is taken at its word. */
  guessesText: boolean;
}

export interface Opened extends Read {
  /** Whether `find` or `tail` is done with already, because the whole was too long to keep or was not text. */
  isSearched?: boolean;
}

/** Shows bytes as what they turn out to be: an archive's entries, one entry, a PDF's text, text, or a file's facts. */
export async function readContent(bytes: Bytes, content: Content, opening: Opening): Promise<Opened> {
  const { lens, outside } = opening;
  if (lens.save && !lens.entry) {
    const { fields } = await described(content, opening);
    if (!looksInside(lens)) return { fields };
    const read = await readContent(bytes, content, { ...opening, lens: { ...lens, save: false }, saved: fields });
    return { ...read, fields: { ...fields, ...read.fields } };
  }
  try {
    const entries = lens.format === 'base64' && !lens.entry ? undefined : await entriesOf(bytes, content);
    if (!entries) {
      const read = await readOne(content, opening);
      const note = lens.entry && 'entry was not applied: this is not a zip or tar archive';
      return note ? { ...read, fields: { ...read.fields, note } } : read;
    }
    if (!lens.entry) {
      const listed = stringifyJson(entries.map(({ name, size, link }) => ({ name, size, link })));
      const { text, isJson } = await scrubWholeJson(listed, outside);
      const { fields } = await described(content, opening, 'To read an entry, pass file as cursor, with entry.');
      return { body: { kind: isJson ? 'json' : 'text', text }, fields };
    }
    const entry = await contentOf(entries, lens.entry, content);
    if (entry instanceof ReacherError) throw await withFile(entry, content, opening);
    const within = { ...opening, saved: undefined, guessesText: true };
    const read = lens.save ? await described(entry, within) : await readOne(entry, within);
    return { ...read, fields: { entry: await scrubText(entry.name, outside), ...read.fields } };
  } catch (error) {
    if (error instanceof ReacherError || error instanceof RangeError) throw error;
    // The libraries report a damaged, cut or encrypted file with errors of all kinds.
    const note = await scrubText(`This could not be unpacked: ${messageOf(error)}`, outside);
    if (lens.entry) throw await withFile(new ReacherError('bad_reply', note), content, opening);
    const read = await readBinary(content, opening);
    return { ...read, fields: { ...read.fields, note } };
  }
}

async function readOne(packed: Content, opening: Opening): Promise<Opened> {
  const { lens, outside } = opening;
  if (lens.format === 'base64') return asBase64([await whole(packed)], outside);
  const content = await inflated(packed);
  const start = await peek(content.open);
  if (packingOf(start) === 'pdf') return readPdf(content, packed, opening);

  const guesses = opening.guessesText || content !== packed || searches(lens) || !fits(packed, opening);
  const { kind, charset } = kindOf(content, start, guesses);
  if (kind === 'bytes' && !lens.pick?.length) return readBinary(packed, opening);
  const isTooLong = (content.size ?? 0) > MAX_WHOLE_BYTES;
  const bytes = isTooLong ? undefined : await collect(content.open(), MAX_WHOLE_BYTES);
  if (bytes) {
    const read = await readText({ kind, charset, parts: [bytes] }, opening);
    const isLossy = charset === 'utf-8' && !isUtf8(bytes);
    return read ? { ...read, ...(isLossy && { fields: { note: LOSSY } }) } : readBinary(packed, opening);
  }
  if (!searches(lens)) {
    return described(packed, opening, `It is too long to page: pass file as cursor, with find or tail. ${SEND_IT}`);
  }
  const { text, ...fields } = await searchPieces(streamText(limited(content), charset, outside), lens);
  return { body: { kind: 'text', text }, fields, isSearched: true };
}

async function readPdf(content: Content, packed: Content, opening: Opening): Promise<Read> {
  const { lens, outside } = opening;
  if (lens.format !== 'markdown' && !searches(lens)) {
    return described(packed, opening, `To read this PDF, pass file as cursor, with format: "markdown". ${SEND_IT}`);
  }
  const text = await (await import('./pdf.js')).pdfToMarkdown(await whole(content));
  const note = text ? undefined : 'This PDF holds no text: it may be a scan';
  return { body: { kind: 'markdown', text: await scrubText(text, outside) }, fields: { note } };
}

async function readBinary(content: Content, opening: Opening): Promise<Opened> {
  const read = fits(content, opening)
    ? await asBase64(content.open(), opening.outside)
    : await described(content, opening, `${SEND_IT} For its bytes, pass file as cursor, with format: "base64".`);
  const { lens } = opening;
  const unconverted = lens.format === 'markdown' ? NOT_CONVERTED : undefined;
  const note = searches(lens) ? 'find and tail were not applied: this is not text' : unconverted;
  return { ...read, fields: { note, ...read.fields }, isSearched: searches(lens) };
}

function fits({ size = Infinity }: Content, { maxChars }: Opening): boolean {
  return (size * 4) / 3 + FRAME_CHARS <= maxChars;
}

async function described(
  content: Content,
  { saved, outside }: Opening,
  hint?: string,
): Promise<{ fields: SavedFile & { hint?: string } }> {
  const { name, source, type } = content;
  return {
    fields: { ...(saved ?? (await outside.save({ name, source, type }, inChunks([await whole(content)])))), hint },
  };
}

/** The archive is kept, so that trying again needs no second download. */
async function withFile(error: ReacherError, archive: Content, opening: Opening): Promise<ReacherError> {
  const { fields } = await described(archive, opening);
  const hint = await scrubText(`${error.hint ?? ''} Pass file as cursor to read it again.`.trim(), opening.outside);
  return new ReacherError(error.code, error.message, { hint, fields: { file: fields.file } });
}
