import { isObject, type JsonObject, parseJson, stringifyJson } from '../../core/formats/json.js';
import { compress, expand } from './compression.js';
import { badCursor, type Position } from './cursor.js';
import { createSizeOf, type Entry, inPageOrder, type SizeOf } from './measure.js';

/** More than any page holds, so a value that is stored in blocks is never shown whole. */
const BLOCK_CHARS = 128 * 1024;

/** A large list, object or text, as the blocks that hold its entries or characters in the order that they are paged. */
interface Node {
  kind: 'list' | 'object' | 'text';
  length: number;
  blocks: [first: number, position: number][];
}

/** What lets a page of one view of a large result be read without the rest. Its root is the list of sections. */
export interface Index {
  success: boolean;
  root: Node;
}

/** Stands for a large value, of which it holds only a page's worth of entries or characters, from `first` on. */
export class Excerpt {
  constructor(
    readonly kind: Node['kind'],
    readonly length: number,
    readonly first: number,
    readonly held: Entry[] | string,
  ) {}
}

export function buildIndex(sections: unknown[], sizeOf: SizeOf): { root: Node; blocks: Buffer[] } {
  const stored: Buffer[] = [];
  const store = (...lines: unknown[]): number =>
    stored.push(compress(lines.map((line) => stringifyJson(line)).join('\n'))) - 1;

  function nodeOf(value: string | unknown[] | JsonObject): Node {
    const blocks: Node['blocks'] = [];
    if (typeof value === 'string') {
      for (let at = 0; at < value.length; at += BLOCK_CHARS)
        blocks.push([at, store(value.slice(at, at + BLOCK_CHARS))]);
      return { kind: 'text', length: value.length, blocks };
    }
    const keys = Array.isArray(value) ? [] : inPageOrder(value, sizeOf);
    const items = Array.isArray(value) ? value : keys.map((key) => value[key]);
    for (let at = 0; at < items.length; ) {
      const first = at;
      const small: unknown[] = [];
      const large: Record<number, Node> = {};
      for (let chars = 0; at < items.length && chars < BLOCK_CHARS; at++) {
        const [item, size] = [items[at], sizeOf(items[at])];
        const isLarge = size > BLOCK_CHARS && (typeof item === 'string' || Array.isArray(item) || isObject(item));
        if (isLarge) large[at] = nodeOf(item);
        small.push(isLarge ? null : item);
        chars += size + (keys[at]?.length ?? 0) + 1;
      }
      blocks.push([first, store(small, keys.slice(first, at), large)]);
    }
    return { kind: Array.isArray(value) ? 'list' : 'object', length: items.length, blocks };
  }

  return { root: nodeOf(sections), blocks: stored };
}

/** Reads only the blocks that a page of `maxChars`, starting at `from`, can reach. */
export function readExcerpt(
  root: Node,
  from: Position,
  maxChars: number,
  chunk: (position: number) => Promise<Uint8Array>,
): Promise<Excerpt> {
  const sizeOf = createSizeOf();
  let wanted = maxChars;

  async function read({ kind, length, blocks }: Node, [start = 0, ...within]: Position): Promise<Excerpt> {
    if (start >= length) throw badCursor();
    const entries: Entry[] = [];
    let text = '';
    for (const [first, position] of blocks.slice(blocks.findLastIndex(([at]) => at <= start))) {
      const [values = '', keys = '[]', large = '{}'] = expand(await chunk(position)).split('\n');
      const items = parseJson(values);
      const skipped = Math.max(start - first, 0);
      if (typeof items === 'string') {
        text += items.slice(skipped);
        wanted -= items.length - skipped;
      } else if (Array.isArray(items)) {
        // The seal vouches for the shape.
        const [names, nodes]: [string[], Record<number, Node>] = [JSON.parse(keys), JSON.parse(large)];
        for (let at = skipped; at < items.length && (wanted >= 0 || entries.length === 0); at++) {
          const [node, inner] = [nodes[first + at], entries.length === 0 ? within : []];
          entries.push([names[at] ?? first + at, node ? await read(node, inner) : items[at]]);
          // An item that the page starts inside may have next to nothing left.
          if (!node && inner.length === 0) wanted -= sizeOf(items[at]) + 1;
        }
      }
      if (wanted < 0) break;
    }
    return new Excerpt(kind, length, start, kind === 'text' ? text : entries);
  }

  return read(root, from);
}
