import { ReacherError } from '../../core/errors.js';
import { isObject, type JsonObject, stringifyJson } from '../../core/formats/json.js';
import type { Lens } from '../../core/payload.js';
import { badCursor, type Position, writeCursor } from './cursor.js';
import type { Excerpt } from './excerpt.js';
import { adding } from './fields.js';
import { createSizeOf, type SizeOf } from './measure.js';
import { outline } from './outline.js';
import { createPager, type Part } from './pager.js';
import type { Source, View } from './source.js';
import { splitStreams } from './streams.js';

/** About what `success`, `truncated`, `cursor` and `remaining` take. */
const FRAME = 130;
/** A smaller page has no room to spare for advice. */
const MIN_ADVISED_CHARS = 2_000;

export interface PageRequest {
  success: boolean;
  /** What is paged, one after the other. */
  sections: unknown[] | Excerpt;
  /** Needed for the first page only. */
  view?: View;
  sizeOf?: SizeOf;
  lens: Lens;
  maxChars: number;
  from: Position;
  /** What the source is kept under; absent if it could not be kept. */
  id?: string;
  /** To say on this page alone. */
  extra?: JsonObject;
}

export interface Page {
  text: string;
  truncated: boolean;
}

export function sectionsOf({ streams, firstBudget }: Source, { fields, advice }: View, sizeOf: SizeOf): unknown[] {
  if (streams.length === 0) return [fields];
  const advised = advice && firstBudget >= MIN_ADVISED_CHARS ? `,"hint":" ${advice}"`.length : 0;
  return splitStreams(fields, streams, firstBudget - FRAME - advised, sizeOf);
}

/** One page of a result, as JSON of at most `maxChars`. Pure, so that any worker and any replica agree. */
export async function renderPage(request: PageRequest): Promise<Page> {
  const { success, sections, lens, maxChars, from, id, extra, sizeOf = createSizeOf() } = request;
  const { fields, pickable, missed, advice } = (from.length === 0 && request.view) || {};
  const present = lens.format === 'yaml' ? (await import('./yaml.js')).withYamlBody : (page: JsonObject) => page;
  const pager = createPager(sizeOf);
  const write = (value: unknown, frame: JsonObject): string =>
    stringifyJson(adding(adding({ success, ...(isObject(value) && present(value)) }, extra), frame));

  /** The outline takes what the page leaves over, up to a quarter of it. */
  function outlined(value: unknown, frame: JsonObject, text: string): string {
    const room = Math.min(maxChars - text.length - ',"outline":'.length, maxChars / 4);
    const paths = pickable ? outline(pickable, room) : [];
    return paths.length > 0 ? write(value, { ...frame, outline: paths }) : text;
  }

  if (fields && sizeOf(fields) < maxChars) {
    const text = write(fields, {});
    if (text.length <= maxChars) return { text: missed ? outlined(fields, {}, text) : text, truncated: false };
  }

  const [index = 0, ...within] = from;
  const [, section] = pager.entryAt(sections, index) ?? [];
  if (section === undefined) throw badCursor();
  const continues = pager.locate(section, within).path || undefined;
  const hint = id && maxChars >= MIN_ADVISED_CHARS ? advice : undefined;

  function frameOf({ next }: Part): JsonObject {
    const position = next ? [index, ...next] : index + 1 < sections.length && [index + 1];
    if (!position) return { continues };
    const cursor = id && writeCursor(id, lens, position);
    const remaining = id ? next && pager.locate(section, next).remaining : 'lost: the store could not keep it';
    return { continues, truncated: true, cursor, remaining, hint };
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

  let page = fill(pickable ? sizeOf(outline(pickable, maxChars / 6)) + ',"outline":'.length : 0);
  if (!page || page.part.starved) {
    // The outline gives up most of its room if that lets one whole item fit.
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
