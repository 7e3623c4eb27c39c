import { isObject } from '../../core/formats/json.js';
import { extendPath } from '../../core/formats/pick-path.js';
import { badCursor, type Position } from './cursor.js';
import { Excerpt } from './excerpt.js';
import { boundary, type Entry, inPageOrder, largest, type SizeOf, SMALL } from './measure.js';

/** A piece of a value, in the shape of the whole. */
export interface Part {
  value: unknown;
  /** Where the next part starts; absent after the last. */
  next?: Position;
  /** A list is shown empty, because its first item fits only a page of its own. */
  starved?: boolean;
}

export interface Room {
  /** Characters left on this page. */
  left: number;
  /** Characters that the value would have at the top of a page. */
  fresh: number;
}

export interface Pager {
  entryAt(value: unknown, index: number): Entry | undefined;
  /** As much as fits from `from` on: lists by items, text by characters. Undefined if nothing does. */
  take(value: unknown, from: Position, room: Room): Part | undefined;
  /** The path of the innermost value that `position` lies in, and how much follows it in the outermost list or text. */
  locate(value: unknown, position: Position): { path: string; remaining?: string };
}

export function createPager(sizeOf: SizeOf): Pager {
  const ordered = new WeakMap<object, string[]>();

  /** The order does not depend on the budget. */
  function entryAt(value: unknown, index: number): Entry | undefined {
    if (value instanceof Excerpt) return Array.isArray(value.held) ? value.held[index - value.first] : undefined;
    if (Array.isArray(value)) return index < value.length ? [index, value[index]] : undefined;
    if (!isObject(value)) return undefined;
    if (!ordered.has(value)) ordered.set(value, inPageOrder(value, sizeOf));
    const key = ordered.get(value)?.[index];
    return key === undefined ? undefined : [key, value[key]];
  }

  function take(value: unknown, [start = 0, ...within]: Position, room: Room): Part | undefined {
    if (typeof value === 'string') return takeText(value, start, room.left);
    if (value instanceof Excerpt && typeof value.held === 'string') {
      return takeText(value.held, start - value.first, room.left, value.first);
    }
    const isList = extentOf(value)?.kind === 'list';
    if ((!isList && !isObject(value)) || room.left < 2) return undefined;

    const taken: Entry[] = [];
    const part = (rest?: Omit<Part, 'value'>): Part => ({
      value: isList ? taken.map(([, item]) => item) : Object.fromEntries(taken),
      ...rest,
    });
    let used = 2;
    for (let index = start; ; index++) {
      const entry = entryAt(value, index);
      if (!entry) return part();
      const [key, item] = entry;
      const label = isList ? 0 : sizeOf(key) + 1;
      const inner = { left: room.left - used - label, fresh: room.fresh - 2 - label };
      const from = index === start ? within : [];
      const size = item instanceof Excerpt ? Infinity : sizeOf(item);
      const whole = from.length === 0 && size <= inner.left;
      const splits =
        from.length > 0 || (isList ? taken.length === 0 && size > inner.fresh : size > Math.min(SMALL, inner.fresh));
      const piece: Part | undefined = whole ? { value: item } : splits ? take(item, from, inner) : undefined;

      if (!piece) {
        if (taken.length > 0) return part({ next: [index] });
        return isList && !splits ? part({ next: [index], starved: true }) : undefined;
      }
      taken.push([key, piece.value]);
      if (piece.next) return part({ next: [index, ...piece.next], starved: piece.starved });
      used += label + (whole ? size : sizeOf(piece.value)) + 1;
    }
  }

  function locate(root: unknown, position: Position): ReturnType<Pager['locate']> {
    let [value, path] = [root, ''];
    let remaining: string | undefined;
    for (const [depth, index] of position.entries()) {
      const { kind, length = 0 } = extentOf(value) ?? {};
      if (kind === 'list' || kind === 'text') {
        remaining ??= `${length - index} of ${length} ${kind === 'list' ? 'items' : 'characters'}`;
      }
      const last = depth === position.length - 1;
      if (last && kind === 'text' && index < length) break;
      const entry = entryAt(value, index);
      if (!entry) throw badCursor();
      if (!last) [value, path] = [entry[1], extendPath(path, entry[0])];
    }
    return { path, remaining };
  }

  return { entryAt, take, locate };
}

function extentOf(value: unknown): Pick<Excerpt, 'kind' | 'length'> | undefined {
  if (value instanceof Excerpt) return value;
  if (typeof value === 'string') return { kind: 'text', length: value.length };
  return Array.isArray(value) ? { kind: 'list', length: value.length } : undefined;
}

/** Ends at a line's end where one is near. `offset` is where this text begins in the whole. */
function takeText(text: string, start: number, room: number, offset = 0): Part | undefined {
  const fits = (end: number): boolean => JSON.stringify(text.slice(start, boundary(text, end))).length <= room;
  const end = boundary(text, largest(start, Math.min(text.length, start + room), fits));
  if (end <= start) return undefined;
  const most = text.slice(start, end);
  if (end === text.length) return { value: most };
  const lines = most.lastIndexOf('\n') + 1;
  const length = lines > most.length * 0.9 ? lines : most.length;
  return { value: most.slice(0, length), next: [offset + start + length] };
}
