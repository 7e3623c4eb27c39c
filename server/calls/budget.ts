import type { Allowance, Budget } from '../core/budget.js';
import type { Call } from '../core/call.js';
import { ReacherError } from '../core/errors.js';
import { createHolding } from './budget/holding.js';
import { createLane, FEWER } from './budget/lane.js';
import { createPool } from './budget/pool.js';

const MB = 1024 * 1024;
/** A small request, a small reply and a result. */
const CALL_BYTES = MB / 4;

/**
 * Each use of the pool stops short of the one above it, so that large replies leave room for output, and that for calls.
 * docs/results.md adds these limits up with the rest of the server, and test/bench/memory.ts checks the sum.
 */
export function createBudget(): Budget {
  const upTo = createPool({ total: 128 * MB, perMember: 5 * MB });
  const sources = {
    reserved: upTo({ total: 64 * MB, perMember: 32 * MB }),
    held: upTo({ total: Infinity, perMember: Infinity }),
    places: createLane(2, 'large replies and files are being moved'),
  };
  return {
    calls: upTo({ total: 104 * MB, perMember: 64 * MB }),
    arrivals: upTo({ total: 88 * MB, perMember: 48 * MB }),
    holding: (member, signal) => createHolding(sources, member, signal),
    light: createLane(1, 'replies are being converted'),
    heavy: createLane(1, 'large replies are being converted'),
  };
}

/** A call does not wait for this, since the rules that it was to be judged by could change meanwhile. */
export function countAsUnderWay(calls: Allowance, { access, atEnd }: Call): void {
  const share = calls(access.member.id);
  if (!share.resize(CALL_BYTES)) {
    throw new ReacherError('busy', 'Too many calls are under way, so this one was not run', { hint: FEWER });
  }
  atEnd(() => share.resize(0));
}
