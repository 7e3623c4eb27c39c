import { z } from 'zod';
import type { Pause } from '../../core/access.js';
import { flag } from '../../core/input.js';
import { actorName } from '../../core/member.js';
import { endEveryBrowser, readPause, savePause, stopEveryJob } from '../../store/pause.js';
import { change, query } from '../operation.js';
import { nothing } from '../subject.js';

const stateSchema = z.object({ paused: z.boolean(), at: z.date().optional(), by: z.string().optional() });
export type PauseState = z.infer<typeof stateSchema>;

const stateOf = (pause: Pause | undefined): PauseState => ({ paused: pause !== undefined, ...pause });

export const showPause = query({
  name: 'pause.show',
  summary: 'Say whether Reacher is paused, since when and by whom',
  route: 'GET /pause',
  who: 'member',
  input: nothing,
  output: stateSchema,
  read: async ({ db }) => stateOf(await readPause(db)),
});

export const pauseTeam = change({
  name: 'team.pause',
  summary: 'Refuse every call on every replica, and close the browsers',
  route: 'POST /pause',
  who: 'admin',
  input: z.strictObject({ stopJobs: flag.default(false).describe('Also kill the running jobs') }),
  output: stateSchema.extend({ stoppedJobs: z.number() }),
  async change({ db, actor }, { stopJobs }) {
    const pause = (await readPause(db)) ?? { at: new Date(), by: actorName(actor) };
    await savePause(db, pause);
    await endEveryBrowser(db, 'Reacher was paused');
    const stoppedJobs = stopJobs ? await stopEveryJob(db) : 0;
    return { result: { ...stateOf(pause), stoppedJobs }, detail: { stopJobs, stoppedJobs } };
  },
});

export const resumeTeam = change({
  name: 'team.resume',
  summary: 'End a pause',
  route: 'POST /resume',
  who: 'admin',
  input: nothing,
  output: stateSchema,
  async change({ db }) {
    await savePause(db, undefined);
    return { result: stateOf(undefined) };
  },
});
