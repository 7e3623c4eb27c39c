import type { z } from 'zod';
import { whatOf } from '../../core/action.js';
import { parseDuration } from '../../core/formats/durations.js';
import { line, parsedBy } from '../../core/input.js';
import { type Replayed, replayedSchema } from '../../core/team-file.js';
import { type CallRow, callsSince } from '../../store/audit/recent-calls.js';
import { rehearse } from '../../store/engine/rehearse.js';
import { inChange } from '../../store/engine/revision.js';
import { allRules } from '../../store/rules.js';
import { type Context, query } from '../operation.js';
import { applyFile, draftSchema } from './apply.js';
import { type Judge, judgeAsOfNow, recordedCall } from './replay-judge.js';

const MAX_CALLS = 200_000;
const MAX_LISTED = 1_000;
const MAX_SHOWN_CHARS = 300;

export const replayCalls = query({
  name: 'team.replay',
  summary: 'List the recorded calls whose verdict a YAML file would change; nothing is changed or run',
  route: 'POST /replay',
  who: 'admin',
  input: draftSchema.extend({
    period: line(50).transform(parsedBy(parseDuration)).describe('How far back, such as 7d'),
  }),
  output: replayedSchema,
  async read(context, { period, ...draft }) {
    const since = new Date(Date.now() - period);
    await context.record({ detail: { since, prune: draft.prune } });
    // Only this holds up other changes. The log is read afterwards.
    const [before, after] = await inChange(context.db, (db) => bothWays({ ...context, db }, draft));
    return compare(callsSince(context.db, since), before, after);
  },
});

async function bothWays(context: Context, draft: z.infer<typeof draftSchema>): Promise<[Judge, Judge]> {
  // The timed rules of the moment would hide what the file does once they have ended.
  const timed = new Set((await allRules(context.db)).filter(({ until }) => until).map(({ id }) => id));
  const before = await judgeAsOfNow(context, timed);
  const after = await rehearse(context.db, async () => {
    await applyFile(context, draft);
    return judgeAsOfNow(context, timed);
  });
  return [before, after];
}

async function compare(rows: AsyncIterable<CallRow>, judgeBefore: Judge, judgeAfter: Judge): Promise<Replayed> {
  const changed = new Map<string, Replayed['changed'][number]>();
  const counts: Omit<Replayed, 'changed'> = { judged: 0, changedCalls: 0, unjudged: 0 };
  let read = 0;
  for await (const row of rows) {
    if (++read > MAX_CALLS) {
      counts.stoppedAt = row.at;
      break;
    }
    // Reading a job or a kept result, and a call with bad arguments, never came before the rules.
    if (row.verdict === null && row.outcome !== 'refused') continue;
    const call = recordedCall(row);
    const [before, after] = call ? [judgeBefore(call), judgeAfter(call)] : [];
    if (!call || !before || !after) {
      counts.unjudged++;
      continue;
    }
    counts.judged++;
    if (before.verdict === after.verdict) continue;
    counts.changedCalls++;
    const whole = whatOf(call.action);
    const what = whole.length > MAX_SHOWN_CHARS ? `${whole.slice(0, MAX_SHOWN_CHARS).toWellFormed()}…` : whole;
    const alike = { member: call.member, what, where: row.target ?? '', before: before.verdict, after: after.verdict };
    const key = JSON.stringify(alike);
    const entry = changed.get(key);
    if (entry) entry.calls++;
    else if (changed.size < MAX_LISTED) changed.set(key, { ...alike, reason: after.reason, calls: 1, last: row.at });
  }
  return { changed: [...changed.values()].sort((a, b) => b.calls - a.calls), ...counts };
}
