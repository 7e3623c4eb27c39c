import type { Allowance, Budget, Lane, Leave, Share } from '../../core/budget.js';

/** This much is part of what each call is counted as, so it is never waited for. */
const FREE_BYTES = 128 * 1024;

interface Sources {
  reserved: Allowance;
  /** It refuses nothing. */
  held: Allowance;
  /** Each place stands for the most that one call can hold. */
  places: Lane;
}

/**
 * Takes bytes from the pool while it has them, and otherwise waits for a place. Whoever has a place needs nothing more,
 * so calls that have each got part of what they need never wait on each other for ever.
 */
export function createHolding(sources: Sources, member: string, signal: AbortSignal): ReturnType<Budget['holding']> {
  let [reserved, held, isClosed] = [0, 0, false];
  let shares: { reserved: Share; held: Share } | undefined;
  let waiting: Promise<void> | undefined;
  let leave: Leave | undefined;

  function resize(share: 'reserved' | 'held', bytes: number): boolean {
    if (!shares && bytes <= FREE_BYTES) return true;
    shares ??= { reserved: sources.reserved(member), held: sources.held(member) };
    return shares[share].resize(isClosed ? 0 : Math.max(bytes - FREE_BYTES, 0));
  }

  function leaveIfDone(): void {
    if (!isClosed && reserved > FREE_BYTES) return;
    leave?.();
    leave = undefined;
  }

  async function waitForPlace(): Promise<void> {
    try {
      leave = await sources.places.enter(member, signal);
    } finally {
      waiting = undefined;
    }
    resize('reserved', 0);
    leaveIfDone();
  }

  return {
    reserve(bytes) {
      reserved += bytes;
      if (!leave && !waiting && !resize('reserved', reserved)) waiting = waitForPlace();
      return waiting;
    },
    release(bytes) {
      reserved -= bytes;
      if (leave) leaveIfDone();
      else resize('reserved', reserved);
    },
    holds(bytes) {
      held = Math.max(held, leave ? 0 : bytes - reserved);
      resize('held', held);
    },
    close() {
      isClosed = true;
      resize('reserved', 0);
      resize('held', 0);
      leaveIfDone();
    },
  };
}
