import { type Db, only } from './engine/db.js';
import { switches } from './schema/team.js';

export type Switches = Omit<typeof switches.$inferSelect, 'id' | 'pausedAt' | 'pausedBy' | 'pauseStopsJobs'>;

export async function readSwitches(db: Db): Promise<Switches> {
  const { id: _, pausedAt, pausedBy, pauseStopsJobs, ...row } = only(await db.select().from(switches));
  return row;
}

export async function saveSwitches(db: Db, changes: Partial<Switches>): Promise<void> {
  await db.update(switches).set({ id: 1, ...changes });
}
