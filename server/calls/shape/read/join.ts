import { isObject, rewriteJson } from '../../../core/formats/json.js';

/** The pages of a reply as one compact JSON text, with no needless escape left; undefined unless all are JSON. */
export function compact(texts: string[]): string | undefined {
  try {
    return rewriteJson(texts, join);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** Lists are joined, also inside objects, whose other fields are the last page's. Anything else is listed. */
function join(pages: unknown[], isTop = true): unknown {
  if (pages.length === 1) return pages[0];
  const present = pages.filter((page) => page !== null);
  if (present.length > 0 && present.every(Array.isArray)) return present.flat();
  if (!pages.every(isObject)) return isTop ? pages : pages.at(-1);
  const keys = [...new Set(pages.flatMap(Object.keys))];
  const under = (key: string): unknown[] => pages.filter((page) => Object.hasOwn(page, key)).map((page) => page[key]);
  const joined = Object.fromEntries(keys.map((key) => [key, join(under(key), false)]));
  return isTop && !holdsList(joined) ? pages : joined;
}

function holdsList(value: unknown): boolean {
  return Array.isArray(value) || (isObject(value) && Object.values(value).some(holdsList));
}
