import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { DevTools } from './devtools.js';

/** What the server may take, with a little for tailscaled and the system. */
const SERVER_MB = 1_024;
/** On a smaller machine one browser still runs, as long as the server is not at its largest. */
const LEAST_MB = 512;
/** Chromium's code, which all browsers share, and what one of them needs for an ordinary page. */
const SHARED_MB = 200;
const BROWSER_MB = 250;
const MOST_SESSIONS = 8;
/** A browser that hangs must not keep the others from being weighed. */
const ANSWER_MS = 1_000;

const processesSchema = z.object({ processInfo: z.array(z.object({ id: z.number() })) });

export interface MemoryLimits {
  /** For all browsers together. */
  totalMb: number;
  pageMb: number;
  sessions: number;
}

/** Megabytes that a browser has for itself: in all, and in its largest process, which stands for its page. */
export interface Weight {
  totalMb: number;
  pageMb: number;
}

/** `machineMb` is the container's limit, or else the machine's memory. */
export function memoryLimits(
  machineMb: number,
  totalMb = Math.max(LEAST_MB, Math.floor(machineMb) - SERVER_MB),
): MemoryLimits {
  const fitting = Math.floor((totalMb - SHARED_MB) / BROWSER_MB);
  return { totalMb, pageMb: Math.floor(totalMb / 2), sessions: Math.min(MOST_SESSIONS, Math.max(1, fitting)) };
}

/** Memory is read from /proc, so it is 0 on other systems than Linux. Rejects if the browser does not answer. */
export async function weigh(devTools: DevTools): Promise<Weight> {
  const answer = Promise.race([
    devTools.send('SystemInfo.getProcessInfo'),
    sleep(ANSWER_MS, undefined, { ref: false }),
  ]);
  const { processInfo } = processesSchema.parse(await answer);
  const sizes = await Promise.all(processInfo.map(({ id }) => megabytesOf(id)));
  return { totalMb: sizes.reduce((sum, size) => sum + size, 0), pageMb: Math.max(0, ...sizes) };
}

/** Mapped files are left out, because the kernel can drop them. */
async function megabytesOf(pid: number): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
  const fields = [...status.matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s+(\d+) kB/gm)];
  return fields.reduce((sum, [, kilobytes]) => sum + Number(kilobytes) / 1024, 0);
}

/** Which browsers must end so that the rest fit, each with the reason. */
export function overweight<T>(weights: ReadonlyMap<T, Weight>, limits: MemoryLimits): Map<T, string> {
  const ending = new Map<T, string>();
  let total = 0;
  for (const [browser, { totalMb, pageMb }] of [...weights].sort(([, a], [, b]) => a.totalMb - b.totalMb)) {
    if (pageMb > limits.pageMb) {
      ending.set(
        browser,
        `it took more than the ${limits.pageMb} MB of memory that one page may have, so its browser was closed`,
      );
    } else if (total + totalMb > limits.totalMb) {
      ending.set(
        browser,
        `browsers took more than their ${limits.totalMb} MB of memory, and this one was closed as the largest`,
      );
    } else total += totalMb;
  }
  return ending;
}
