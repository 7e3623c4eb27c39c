import { z } from 'zod';
import { flag } from '../core/input.js';
import { shortenTranscripts } from '../store/audit/transcripts.js';
import { readSwitches, saveSwitches } from '../store/switches.js';
import { change, query } from './operation.js';
import { nothing } from './subject.js';

const MAX_KEPT_DAYS = 365;
const NOT_DAYS = `expected a number of days up to ${MAX_KEPT_DAYS}, or off`;

/** Also as people write it: `30`, `30d`, `30 days`, and `off` or nothing for 0. */
const days = z.preprocess(
  (input) => {
    if (input === false || (typeof input === 'string' && /^(off|no|false|)$/i.test(input.trim()))) return 0;
    return typeof input === 'string' ? Number(/^(\d+) ?(d|days?)?$/i.exec(input.trim())?.[1]) : input;
  },
  z.int(NOT_DAYS).min(0, NOT_DAYS).max(MAX_KEPT_DAYS, NOT_DAYS),
);

const switchesSchema = z.object({
  ownConnections: z.boolean(),
  requireTotp: z.boolean(),
  askSharedNotes: z.boolean(),
  keepOutputDays: z.number(),
});

export const showSwitches = query({
  name: 'team.show',
  summary: "Show the team's switches",
  route: 'GET /team',
  who: 'member',
  input: nothing,
  output: switchesSchema,
  read: ({ db }) => readSwitches(db),
});

export const setSwitches = change({
  name: 'team.set',
  summary:
    "Set the team's switches: own connections, a required second factor, asking before shared notes change, and transcripts",
  route: 'PATCH /team',
  who: 'admin',
  input: z.strictObject({
    ownConnections: flag.optional(),
    requireTotp: flag.optional(),
    askSharedNotes: flag.optional(),
    keepOutputDays: days.optional().describe('Keep what commands were given and printed for this many days; 0 is off'),
  }),
  output: switchesSchema,
  async change({ db }, changes) {
    await saveSwitches(db, changes);
    if (changes.keepOutputDays) await shortenTranscripts(db, changes.keepOutputDays);
    return { result: await readSwitches(db), detail: changes };
  },
});
