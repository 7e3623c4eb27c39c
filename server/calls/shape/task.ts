import { ReacherError } from '../../core/errors.js';
import { type JsonObject, stringifyJson } from '../../core/formats/json.js';
import { type Lens, searches } from '../../core/payload.js';
import { fingerprint, type Position, writeCursor } from './cursor.js';
import { buildIndex, type Index, readExcerpt } from './excerpt.js';
import { adding } from './fields.js';
import { createSizeOf } from './measure.js';
import type { Outside } from './outside.js';
import { type Origin, readOrigin } from './read/origin.js';
import { renderPage, sectionsOf } from './render.js';
import { charsOf, pack, type Source, unpack, viewOf } from './source.js';

/** Reading all of a smaller view costs little more than reading a page of it. */
const MIN_INDEXED_CHARS = 250_000;
const RESTARTED = 'Read from the top: to read on, repeat the pick, format and find that gave the cursor';

/** All the work of shaping one page. It is plain data, so it can run in the server or in a worker. */
export interface Task {
  input:
    | { fresh: Omit<Source, 'fields' | 'body'>; fields: JsonObject; origin?: Origin }
    | { blocks: number }
    | { index: Index };
  lens: Lens;
  maxChars: number;
  /** What the result is, or will be, kept under. */
  id: string;
  from: Position;
  /** Set once parsing has run out of memory. */
  asPlainText?: boolean;
}

export interface Done {
  success: boolean;
  text: string;
}

export async function runTask(task: Task, outside: Outside): Promise<Done> {
  const { input, lens, maxChars, id, from } = task;
  if ('index' in input) {
    const { success, root } = input.index;
    const sections = await readExcerpt(root, from, maxChars, outside.chunk);
    return { success, text: (await renderPage({ success, sections, lens, maxChars, from, id })).text };
  }
  if ('blocks' in input) {
    const source = await unpack(input.blocks, outside.chunk);
    checkReadable(source, lens);
    const note = from.length === 0 && !lens.pick?.length && !searches(lens) ? RESTARTED : undefined;
    return show(source, task, outside, { note });
  }

  const { fresh, origin } = input;
  // What a failed command printed is as worth searching as any other output.
  const isComplaint = !fresh.success && origin && 'payload' in origin;
  const read = origin && (await readOrigin(origin, { ...task, lens: isComplaint ? {} : lens, outside }));
  const fields = adding({ redacted: (await outside.redacted()) || undefined, ...input.fields }, { ...read?.fields });
  const onlyFor = read?.isSearched ? fingerprint(lens) : undefined;
  const source = { ...fresh, fields: stringifyJson(fields), body: read?.body, isComplaint, entry: lens.entry, onlyFor };
  const text = wholeText(source, lens, maxChars);
  return text ? { success: source.success, text } : show(source, task, outside);
}

/** Renders a page of a whole source, and keeps what further pages and searches will need. */
async function show(source: Source, task: Task, outside: Outside, said?: JsonObject): Promise<Done> {
  const { input, lens, maxChars, from, id } = task;
  const { success } = source;
  const sizeOf = createSizeOf();
  const view = await viewOf(source, lens);
  const request = { success, sections: sectionsOf(source, view, sizeOf), view, sizeOf, lens, maxChars, from };

  // What a search left out is kept too, so that another search need not repeat the call.
  const isFresh = 'fresh' in input;
  const leftOut = isFresh && searches(lens) && !source.onlyFor && charsOf(source) > sizeOf(view.fields);
  const extra = leftOut ? { kept: writeCursor(id, {}, [0]) } : said;
  const { text, truncated } = await renderPage({ ...request, id, extra });
  if (isFresh && (truncated || leftOut) && !(await outside.keepSource(pack(source), charsOf(source)))) {
    return { success, text: (await renderPage(request)).text };
  }
  if (truncated && sizeOf(request.sections) > MIN_INDEXED_CHARS) {
    const { root, blocks } = buildIndex(request.sections, sizeOf);
    await outside.keepIndex({ success, root }, blocks);
  }
  return { success, text };
}

/** The usual case: the result fits as it is, so its pieces are joined without being parsed again. */
function wholeText(source: Source, lens: Lens, maxChars: number): string | undefined {
  const { success, fields, body } = source;
  if (charsOf(source) > maxChars || searches(lens)) return undefined;
  if (body && (lens.pick?.length || lens.format === 'yaml')) return undefined;
  const shown = body ? `,"body":${body.kind === 'json' ? body.text : JSON.stringify(body.text)}` : '';
  const text = `{"success":${success}${fields === '{}' ? '' : `,${fields.slice(1, -1)}`}${shown}}`;
  return text.length <= maxChars ? text : undefined;
}

function checkReadable({ body, entry, onlyFor }: Source, lens: Lens): void {
  const refuse = (message: string, hint = 'Repeat the call without cursor.'): never => {
    throw new ReacherError('invalid_input', message, { hint });
  };
  const fileHint = "Pass the result's file as cursor, or repeat the call without one.";
  // Converting may uncover a secret that only the call which sent it could scrub.
  if (body?.kind === 'html' && lens.format === 'markdown')
    refuse('A reply that was kept as HTML cannot become Markdown');
  if (lens.entry && lens.entry !== entry)
    refuse('This cursor reads on in one result, and opens no other entry', fileHint);
  if (onlyFor && onlyFor !== fingerprint(lens)) refuse('This cursor holds only what one search found', fileHint);
  if (lens.save) refuse('What is kept under a cursor is no longer the bytes that came, so it cannot be saved');
}
