import type { Allowance, Budget, Lane, Leave } from '../core/budget.js';
import type { Call } from '../core/call.js';
import { ReacherError } from '../core/errors.js';

const MB = 1024 * 1024;
const FEWER = 'Try again shortly, with fewer at a time.';
const MAX_WAITING = 192;
const MAX_WAITING_PER_MEMBER = 64;

/** With every place taken by its largest use, the server stays under 1 GB. test/bench/memory.ts measures that. */
export function createBudget(): Budget {
  return {
    replies: createLane(5, 3, 'large replies are being read'),
    streams: createLane(16, 6, 'files and pages are being moved'),
    light: createLane(1, 1, 'replies are being converted'),
    heavy: createLane(1, 1, 'large replies are being converted'),
    calls: createAllowance({ total: 256, perMember: 128, assured: 4 }),
    requests: createAllowance({ total: 24 * MB, perMember: 12 * MB, assured: MB / 4 }),
    output: createAllowance({ total: 96 * MB, perMember: 48 * MB, assured: MB }),
  };
}

/** A call does not wait for this, since the rules that it was to be judged by could change meanwhile. */
export function countAsUnderWay(calls: Allowance, { access, atEnd }: Call): void {
  const share = calls(access.member.id);
  if (!share.resize(1)) {
    throw new ReacherError('busy', 'Too many calls are under way, so this one was not run', { hint: FEWER });
  }
  atEnd(() => share.resize(0));
}

/** Each member gets what is `assured` even when the total is spent, so that a few cannot shut the others out. */
export function createAllowance(limits: { total: number; perMember: number; assured: number }): Allowance {
  const held = new Map<string, number>();
  let total = 0;
  return (member) => {
    let size = 0;
    return {
      resize(amount) {
        const growth = amount - size;
        const own = (held.get(member) ?? 0) + growth;
        const fits = own <= limits.assured || (own <= limits.perMember && total + growth <= limits.total);
        if (growth > 0 && !fits) return false;
        [size, total] = [amount, total + growth];
        if (own > 0) held.set(member, own);
        else held.delete(member);
        return true;
      },
    };
  };
}

interface Member {
  places: number;
  /** When they last took or left a place, by the lane's count of such events. */
  lastTurn: number;
  waiting: Set<(leave: Leave) => void>;
}

/** A free place goes to the member who holds the fewest, and among those to the one whose turn was longest ago. */
export function createLane(places: number, perMember: number, what: string): Lane {
  const members = new Map<string, Member>();
  let [taken, waiting, turns] = [0, 0, 0];

  function admit(): void {
    for (const [id, it] of members) if (it.places === 0 && it.waiting.size === 0) members.delete(id);
    const [next] = [...members.values()]
      .filter((it) => it.waiting.size > 0 && it.places < perMember)
      .sort((a, b) => a.places - b.places || a.lastTurn - b.lastTurn);
    const [start] = next?.waiting ?? [];
    if (!next || !start || taken === places) return;

    const change = (by: number): void => {
      taken += by;
      next.places += by;
      next.lastTurn = ++turns;
    };
    let hasLeft = false;
    change(1);
    start(() => {
      if (hasLeft) return;
      hasLeft = true;
      change(-1);
      admit();
    });
  }

  const busy = (): ReacherError => new ReacherError('busy', `Too many ${what} at once`, { hint: FEWER });

  return {
    enter: (id, signal) =>
      new Promise((resolve, reject) => {
        const member = members.get(id) ?? { places: 0, lastTurn: 0, waiting: new Set() };
        // A full queue turns away only those who are in it already, so that a few members cannot shut the others out.
        const isFull = member.waiting.size >= (waiting < MAX_WAITING ? MAX_WAITING_PER_MEMBER : 1);
        if (signal.aborted || isFull) return reject(busy());

        function stopWaiting(): void {
          signal.removeEventListener('abort', giveUp);
          member.waiting.delete(start);
          waiting--;
        }
        function start(leave: Leave): void {
          stopWaiting();
          resolve(leave);
        }
        function giveUp(): void {
          stopWaiting();
          reject(busy());
        }
        signal.addEventListener('abort', giveUp);
        members.set(id, member);
        member.waiting.add(start);
        waiting++;
        admit();
      }),
  };
}
