import { createHash, randomUUID } from 'node:crypto';
import { ReacherError } from '../../core/errors.js';
import type { Lens } from '../../core/payload.js';

/** An index for each level of a value, down to an item, a field or a character. */
export type Position = number[];

/** A cursor holds its whole position, so it can be read again, on any replica and with any budget. */
const CURSOR = /^([0-9a-f]{16})-([0-9a-f]{12})((?:\.\d{1,9})+)$/;

export function newResultId(): string {
  // Every call takes one, and UUIDs come from a cache of randomness. These sixteen of their digits are all random.
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(-8);
}

export function writeCursor(id: string, lens: Lens, position: Position): string {
  return [`${id}-${fingerprint(lens)}`, ...position].join('.');
}

/** A position means something only in the view that it was made for. Any other view starts at the top. */
export function readCursor(cursor: string, lens: Lens): { id: string; from: Position } {
  const [, id, madeFor, position] = CURSOR.exec(cursor) ?? [];
  if (!id || !position) throw badCursor();
  return { id, from: madeFor === fingerprint(lens) ? position.slice(1).split('.').map(Number) : [] };
}

export function badCursor(): ReacherError {
  return new ReacherError('invalid_input', 'cursor: not one that a truncated result gave', {
    hint: "Copy it exactly. An API's own cursor goes in the request to that API.",
  });
}

/** Names a view of a result. */
export function fingerprint({ pick = [], format = 'json', find, context = 0, tail }: Lens): string {
  return createHash('sha256')
    .update(JSON.stringify([pick, format, find, context, tail]))
    .digest('hex')
    .slice(0, 12);
}
