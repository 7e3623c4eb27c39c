import type { Lane, Leave } from '../../core/budget.js';
import { ReacherError } from '../../core/errors.js';

export const FEWER = 'Try again shortly, with fewer at a time.';
const MAX_WAITING_PER_MEMBER = 64;

interface Member {
  hasPlace: boolean;
  /** When they last took or left a place, by the lane's count of such events. */
  lastTurn: number;
  waiting: Set<(leave: Leave) => void>;
}

/** A member has one place at most, and a free one goes to whoever had their turn longest ago. */
export function createLane(places: number, what: string): Lane {
  const members = new Map<string, Member>();
  let [taken, turns] = [0, 0];

  function admit(): void {
    for (const [id, it] of members) if (!it.hasPlace && it.waiting.size === 0) members.delete(id);
    const [next] = [...members.values()].filter((it) => !it.hasPlace).sort((a, b) => a.lastTurn - b.lastTurn);
    const [start] = next?.waiting ?? [];
    if (!next || !start || taken === places) return;

    const change = (hasPlace: boolean): void => {
      taken += hasPlace ? 1 : -1;
      next.hasPlace = hasPlace;
      next.lastTurn = ++turns;
    };
    let hasLeft = false;
    change(true);
    start(() => {
      if (hasLeft) return;
      hasLeft = true;
      change(false);
      admit();
    });
  }

  const busy = (): ReacherError => new ReacherError('busy', `Too many ${what} at once`, { hint: FEWER });

  return {
    enter: (id, signal) =>
      new Promise((resolve, reject) => {
        const member = members.get(id) ?? { hasPlace: false, lastTurn: 0, waiting: new Set() };
        if (signal.aborted || member.waiting.size >= MAX_WAITING_PER_MEMBER) return reject(busy());

        function start(leave: Leave): void {
          signal.removeEventListener('abort', giveUp);
          member.waiting.delete(start);
          resolve(leave);
        }
        function giveUp(): void {
          member.waiting.delete(start);
          reject(busy());
        }
        signal.addEventListener('abort', giveUp, { once: true });
        members.set(id, member);
        member.waiting.add(start);
        admit();
      }),
  };
}
