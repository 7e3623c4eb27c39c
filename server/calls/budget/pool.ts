import type { Allowance } from '../../core/budget.js';

/** A share may grow while all members together, and its own member, then hold no more than this. */
export interface Limits {
  total: number;
  perMember: number;
}

/**
 * One count of bytes, on which each allowance draws up to limits of its own. Every allowance may also draw within
 * `assured`, whose total is the highest. So what lies above their totals is kept for members who hold little.
 */
export function createPool(assured: Limits): (limits: Limits) => Allowance {
  const held = new Map<string, number>();
  let total = 0;
  const isWithin = (limits: Limits, own: number, all: number): boolean =>
    own <= limits.perMember && all <= limits.total;

  return (limits) => (member) => {
    let size = 0;
    return {
      resize(bytes) {
        const growth = bytes - size;
        const own = (held.get(member) ?? 0) + growth;
        const all = total + growth;
        if (growth > 0 && !isWithin(limits, own, all) && !isWithin(assured, own, all)) return false;
        size = bytes;
        total = all;
        if (own > 0) held.set(member, own);
        else held.delete(member);
        return true;
      },
    };
  };
}
