import { type Finding, fail, warn } from '../../core/finding.js';
import { inUtc } from '../../core/formats/durations.js';
import { describeRule } from '../../core/rule.js';
import { misspelling } from '../../policy/spelling.js';
import { readPause } from '../../store/pause.js';
import { allRules } from '../../store/rules.js';
import type { Context } from '../operation.js';
import { namedIn } from './rules.js';

/** What the doctor says of a pause, and of stored rules that do not match what they seem to. */
export async function ruleFindings(context: Context): Promise<Finding[]> {
  const named = await namedIn(context);
  const findings = (await allRules(context.db)).flatMap((rule): Finding[] => {
    const problem = misspelling(rule, named);
    if (!problem) return [];
    // A deny or an ask that matches nothing leaves open what its author believes to be closed.
    const observe = rule.effect === 'allow' ? warn : fail;
    const fix = `Put it right with: reacher rule edit ${rule.id}`;
    return [{ check: 'rules', ...observe(`"${describeRule(rule)}" does not work: ${problem}`, fix) }];
  });
  const pause = await readPause(context.db);
  if (!pause) return findings;
  const paused = warn(`Paused by ${pause.by} at ${inUtc(pause.at)}`, 'End the pause with: reacher resume');
  return [{ check: 'pause', ...paused }, ...findings];
}
