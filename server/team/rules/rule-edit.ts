import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { line, parseInput } from '../../core/input.js';
import { describeRule } from '../../core/rule.js';
import { change } from '../operation.js';
import { RULE_FIELDS, ruleInputSchema, TARGET_FIELDS, writeRule } from './rule-input.js';
import { namedIn, storedRule, storeRule } from './rules.js';
import { readRulebook, shownSchema } from './shown.js';

type Fields = Record<string, unknown>;

/** A change is checked in full only once it is merged into the rule. */
const changeSchema = z.union([z.string(), z.boolean(), z.array(z.string())]).nullish();

const isBlank = (value: unknown): boolean =>
  value === null || (typeof value === 'string' && !value.trim()) || (Array.isArray(value) && value.every(isBlank));

/** A new audience, end or kind of target replaces the earlier one, although another field held that. */
function withEdits(before: Fields, changes: Fields): Fields {
  const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
  const gives = (field: string): boolean => field in given && !isBlank(given[field]);
  const audience = ['member', 'group', 'everyone'];
  const newKind = Object.entries(TARGET_FIELDS).find(([kind]) => gives(kind) && !before[kind]);
  const replaced = [
    ...(audience.some(gives) ? audience : []),
    ...(gives('for') || (isBlank(given.for) && !('until' in given)) ? ['until'] : []),
    ...(gives('effect') && String(given.effect).trim().toLowerCase() !== 'ask' ? ['adminApproval'] : []),
    // A limit that the new kind cannot take, such as a path, stays and is refused: to drop it would widen the rule.
    ...(newKind ? Object.keys(TARGET_FIELDS) : []),
  ];
  const kept = Object.entries(before).filter(([field]) => !replaced.includes(field));
  return Object.fromEntries(Object.entries({ ...Object.fromEntries(kept), ...given }).filter(([, it]) => !isBlank(it)));
}

export const editRule = change({
  name: 'rule.edit',
  summary:
    'Change a rule in one step. It takes the fields of rule.add: one left out stays, and an empty one is cleared',
  route: 'PATCH /rules/:id',
  who: 'admin',
  input: z.strictObject({ ...Object.fromEntries(RULE_FIELDS.map((field) => [field, changeSchema])), id: line(400) }),
  output: shownSchema,
  async change(context, { id, ...changes }) {
    const before = await storedRule(context, id);
    if (before.answersOnly) {
      throw new ReacherError('conflict', 'This rule is an approval for a time, and can only be removed');
    }
    const draft = parseInput(ruleInputSchema, withEdits(writeRule(before), changes));
    const rule = await storeRule(context, draft, { named: await namedIn(context), replaces: id });
    return {
      result: (await readRulebook(context)).showStored(rule),
      target: describeRule(rule),
      detail: { id, before: describeRule(before) },
    };
  },
});
