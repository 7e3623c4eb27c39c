import { isNull, sql } from 'drizzle-orm';
import type { Pause } from '../core/access.js';
import { type Db, only } from './engine/db.js';
import { browserSessions } from './schema/browser.js';
import { jobs } from './schema/machines.js';
import { switches } from './schema/team.js';

export async function readPause(db: Db): Promise<Pause | undefined> {
  const { at, by } = only(await db.select({ at: switches.pausedAt, by: switches.pausedBy }).from(switches));
  return at && by ? { at, by } : undefined;
}

export async function savePause(db: Db, pause: Pause | undefined): Promise<void> {
  await db
    .update(switches)
    .set({ pausedAt: pause?.at ?? null, pausedBy: pause?.by ?? null, ...(!pause && { pauseStopsJobs: false }) });
}

/** Whichever process holds a browser ends it within seconds. */
export async function endEveryBrowser(db: Db, ended: string): Promise<void> {
  await db.update(browserSessions).set({ ended }).where(isNull(browserSessions.ended));
}

/** A command that had started before the pause may become a job only after it. */
export const pauseStopsJobs = sql<boolean>`(select ${switches.pauseStopsJobs} from ${switches})`;

/** Resolves to the number of jobs that were told to stop. */
export async function stopEveryJob(db: Db): Promise<number> {
  await db.update(switches).set({ pauseStopsJobs: true });
  return (await db.update(jobs).set({ stopRequested: true }).where(isNull(jobs.ending)).returning({ id: jobs.id }))
    .length;
}
