import { isDeepStrictEqual } from 'node:util';
import { type Correction, faultOf, type Named } from '../../policy/spelling.js';
import { type RuleDraft, ruleInputSchema, writeRule } from '../rules/rule-input.js';

/** The most corrections for one entry. Each list in it multiplies them. */
const MAX_STEPS = 200;

/**
 * The rules that a misspelled entry plainly means, so that a file which an earlier release exported still applies, and
 * guards what it says. An entry that is right, or that can be read in several ways, comes back as it is.
 */
export function meantRules(entry: RuleDraft, named: Named): RuleDraft[] {
  const [waiting, right]: [RuleDraft[], RuleDraft[]] = [[entry], []];
  for (const rule of waiting) {
    const fault = faultOf(rule, named);
    if (!fault) {
      right.push(rule);
      continue;
    }
    if (!fault.meant || waiting.length > MAX_STEPS) return [entry];
    for (const correction of fault.meant) {
      const next = corrected(rule, correction);
      if (!next) return [entry];
      waiting.push(next);
    }
  }
  return right;
}

function corrected(rule: RuleDraft, correction: Correction): RuleDraft | undefined {
  const fields = writeRule(rule);
  const { host, path, login, methods } = correction;
  // A login taken from the host, or a method from the path, may contradict the one that the rule has.
  const differs = (own: unknown, taken: unknown): unknown => own && taken && !isDeepStrictEqual(own, taken);
  if ((host && differs(fields.login, login)) || (path && differs(fields.methods, methods))) return undefined;
  if (Object.values(correction).some((value) => /["']/.test(String(value)))) return undefined;
  return ruleInputSchema.safeParse({ ...fields, ...correction }).data;
}
