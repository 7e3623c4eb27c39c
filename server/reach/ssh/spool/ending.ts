import { type Ending, LOST } from '../../../core/job.js';
import { LINGER_MS } from '../execution.js';

/** How long a spool may show neither a command nor its end: it does so for a moment before the command starts. */
const IDLE_MS = 5_000;

/** Reads the words of successive reports, and gives the ending once it is certain and all output has come. */
export function createJudge(): (state: readonly string[], askedAt: number) => Ending | undefined {
  let endSeenAt: number | undefined;
  let idleSince: number | undefined;

  return (state, askedAt) => {
    if (state.includes('missing')) return LOST;
    const ends = state.filter((word) => word.startsWith('end.')).map((word) => word.split('.'));
    const [, status, detail = ''] = ends[0] ?? [];
    if (!status) {
      idleSince = state.includes('idle') ? (idleSince ?? Date.now()) : undefined;
      return idleSince && askedAt - idleSince > IDLE_MS ? LOST : undefined;
    }
    endSeenAt ??= Date.now();
    const isDrained = state.includes('drained');
    if (!isDrained && askedAt - endSeenAt < LINGER_MS) return undefined;
    const cutShort = state.includes('full') && { cutShort: true };
    if (status === 'stopped' || status === 'timed_out') {
      // Whatever still holds the pipes is a process that the kill did not find.
      return { status, exitCode: null, ...((detail !== '0' || !isDrained) && { unconfirmed: true }), ...cutShort };
    }
    if (status === 'signal') {
      return { status: 'exited', exitCode: null, signal: `SIG${detail.replace(/\W/g, '').slice(0, 17)}`, ...cutShort };
    }
    return /^\d{1,3}$/.test(detail) ? { status: 'exited', exitCode: Number(detail), ...cutShort } : LOST;
  };
}
