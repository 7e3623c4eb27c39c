import { searches } from '../../core/payload.js';
import { packingOf } from './read/bytes.js';
import { isPlainText } from './read/origin.js';
import type { Task } from './task.js';

/** Up to this weight a task takes too little time to wait for anything. */
export const TINY = 32_000;
/** Up to this weight a task takes a few milliseconds, and runs in the server itself. */
export const INLINE = 256_000;
/** Up to this weight a task tries the light worker first. */
export const LIGHT = 2_000_000;

/** A task's cost, as about the characters of JSON that would cost as much. `keptChars` is the size of a kept source. */
export function weightOf({ input, lens, maxChars }: Task, keptChars = 0): number {
  const yaml = (chars: number): number => (lens.format === 'yaml' ? Math.min(chars, maxChars) * 12 : 0);
  if ('index' in input) return maxChars + yaml(maxChars);
  // A search may have to parse YAML, which is slow enough to need a worker at any size.
  const viewing = (chars: number): number =>
    Math.max(
      chars * (1 + (lens.pick?.length ?? 0) / 4) + yaml(chars),
      searches(lens) && chars > 20_000 ? INLINE + 1 : 0,
    );
  if ('blocks' in input) return viewing(keptChars);

  const { origin, fields } = input;
  const fieldChars = charsIn(fields);
  if (!origin) return viewing(fieldChars);
  const parts = 'payload' in origin ? origin.payload.parts : [];
  const size = 'payload' in origin ? parts.reduce((sum, part) => sum + part.length, 0) : origin.saved.size;
  // What a file is, and what anything inflates or converts to, shows only as it is read.
  const isUnknown = 'saved' in origin || (parts[0] && !isPlainText(origin.payload) && packingOf(parts[0]));
  if (lens.format === 'markdown' || isUnknown) return Math.max(size * 4, INLINE + 1);
  return viewing(size + fieldChars);
}

/** About the length of a value as JSON, at a cost that does not grow with its texts. */
export function charsIn(value: unknown): number {
  if (typeof value === 'string') return value.length + 3;
  if (typeof value !== 'object' || value === null) return 8;
  let chars = 2;
  for (const item of Object.values(value)) chars += charsIn(item) + 8;
  return chars;
}
