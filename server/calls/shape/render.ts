import { ReacherError } from '../../core/errors.js';
import { isObject, type JsonObject, stringifyJson } from '../../core/formats/json.js';
import type { Lens } from '../../core/payload.js';
import { badCursor, type Position, writeCursor } from './cursor.js';
import { createSizeOf } from './measure.js';
import { outline } from './outline.js';
import { createPager, type Part } from './pager.js';
import { type Source, viewOf } from './source.js';
import { splitStreams } from './streams.js';

/** About what `success`, `truncated`, `cursor` and `remaining` take. */
const FRAME = 130;

export interface PageRequest {
  source: Source;
  lens: Lens;
  maxChars: number;
  from: Position;
  /** What the source is kept under; absent if it could not be kept. */
  id?: string;
  /** To say on this page alone. */
  note?: string;
}

export interface Page {
  text: string;
  truncated: boolean;
}

/** One page of a result, as JSON of at most `maxChars`. Pure, so that any thread and any replica agree. */
export async function renderPage({ source, lens, maxChars, from, id, note }: PageRequest): Promise<Page> {
  const { success, streams, firstBudget } = source;
  const { fields, pickable, present, missed } = await viewOf(source, lens);
  const sizeOf = createSizeOf();
  const pager = createPager(sizeOf);
  const isFirst = from.length === 0;
  const write = (value: unknown, frame: JsonObject): string =>
    stringifyJson({ success, ...(isObject(value) && present(value)), ...(note && { note }), ...frame });

  /** The outline takes what the page leaves over, up to a quarter of it. */
  function outlined(value: unknown, frame: JsonObject, text: string): string {
    const room = Math.min(maxChars - text.length - ',"outline":'.length, maxChars / 4);
    const paths = isFirst && pickable ? outline(pickable, room) : [];
    return paths.length > 0 ? write(value, { ...frame, outline: paths }) : text;
  }

  if (isFirst && sizeOf(fields) < maxChars) {
    const text = write(fields, {});
    if (text.length <= maxChars) return { text: missed ? outlined(fields, {}, text) : text, truncated: false };
  }

  const sections = streams.length > 0 ? splitStreams(fields, streams, firstBudget - FRAME, sizeOf) : [fields];
  const [index = 0, ...within] = from;
  const section = sections[index];
  if (section === undefined) throw badCursor();
  const continues = pager.locate(section, within).path || undefined;

  function frameOf({ next }: Part): JsonObject {
    const position = next ? [index, ...next] : index + 1 < sections.length && [index + 1];
    if (!position) return { continues };
    const cursor = id && writeCursor(id, lens, position);
    const remaining = id ? next && pager.locate(section, next).remaining : 'lost: the store could not keep it';
    return { continues, truncated: true, cursor, remaining };
  }

  /** The frame's size, and YAML's, are known only once they are written. */
  function fill(reserved: number): { part: Part; frame: JsonObject; text: string } | undefined {
    const budget = maxChars - reserved;
    for (let left = budget - FRAME; left > 0; ) {
      const part = pager.take(section, within, { left, fresh: left + reserved });
      if (!part) break;
      const frame = frameOf(part);
      const text = write(part.value, frame);
      if (text.length <= budget) return { part, frame, text };
      left = Math.floor((Math.min(left, sizeOf(part.value)) * budget) / text.length) - 1;
    }
    return undefined;
  }

  let page = fill(isFirst && pickable ? sizeOf(outline(pickable, maxChars / 6)) + ',"outline":'.length : 0);
  if (!page || page.part.starved) {
    // One whole item shows more than the deeper half of an outline does.
    const tighter = fill(page ? Math.floor(maxChars / 30) : 0);
    if (!page || (tighter && !tighter.part.starved)) page = tighter;
  }
  if (!page) {
    throw new ReacherError('too_large', `The next key, number or nesting does not fit in ${maxChars} characters`, {
      hint: 'Repeat the call with a larger max_chars, or ask for less.',
    });
  }
  return { text: outlined(page.part.value, page.frame, page.text), truncated: 'truncated' in page.frame };
}
