import { z } from 'zod';
import { flag } from '../core/input.js';
import { readSwitches, saveSwitches } from '../store/switches.js';
import { change, query } from './operation.js';
import { nothing } from './subject.js';

const switchesSchema = z.object({ ownConnections: z.boolean(), requireTotp: z.boolean(), askSharedNotes: z.boolean() });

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
  summary: "Set the team's switches: own connections, a required second factor, and asking before shared notes change",
  route: 'PATCH /team',
  who: 'admin',
  input: z.strictObject({
    ownConnections: flag.optional(),
    requireTotp: flag.optional(),
    askSharedNotes: flag.optional(),
  }),
  output: switchesSchema,
  async change({ db }, changes) {
    await saveSwitches(db, changes);
    return { result: await readSwitches(db), detail: changes };
  },
});
