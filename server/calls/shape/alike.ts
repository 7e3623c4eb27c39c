import { isObject, type JsonObject, stringifyJson } from '../../core/formats/json.js';
import type { Tool } from '../../core/tool.js';
import { adding } from './fields.js';

/** The result with each set of identical items shown once, where the first of them stood. */
export function groupAlike(fields: JsonObject, { list, but }: NonNullable<Tool['alike']>): JsonObject {
  const items = fields[list];
  if (!Array.isArray(items) || !items.every(isObject)) return fields;
  const groups = new Map<string, { item: JsonObject; names: unknown[] }>();
  for (const item of items) {
    const key = stringifyJson({ ...item, [but]: '' });
    const group = groups.get(key) ?? { item, names: [] };
    group.names.push(item[but]);
    groups.set(key, group);
  }
  if (groups.size === items.length) return fields;
  // `group` is short enough to label the rest of a long output on a later page.
  const grouped = [...groups.values()].map(({ item, names }) =>
    names.length === 1 ? item : { group: `${names[0]} and ${names.length - 1} more`, ...item, [but]: names.join(',') },
  );
  return adding(
    { ...fields, [list]: grouped },
    { note: `Identical answers are shown once: ${but} lists who gave each.` },
  );
}
