import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { timeLeft } from '../../core/formats/durations.js';
import { line } from '../../core/input.js';
import { actorName, emailSchema } from '../../core/member.js';
import { describeRule, namesMember, type Rule, ruleSchema } from '../../core/rule.js';
import { misspelling, type Named, namedBy } from '../../policy/spelling.js';
import { allConnections } from '../../store/connections.js';
import { allHosts } from '../../store/hosts.js';
import { ensureGroup } from '../../store/members.js';
import { allRules, deleteRule, ensureRule, insertRule, rulesNaming } from '../../store/rules.js';
import { type AuditNote, type Context, change, query } from '../operation.js';
import { fromEnvironment, notFound, removed, scopeOf, subjectOf } from '../subject.js';
import { type RuleDraft, ruleInputSchema } from './rule-input.js';

const shownSchema = ruleSchema.extend({
  sentence: z.string(),
  timeLeft: z.string().optional(),
  problem: z.string().optional().describe('Why it does not match what it seems to, with the right spelling'),
});
export type ShownRule = z.infer<typeof shownSchema>;

function shown(rule: Rule, named: Named): ShownRule {
  return {
    ...rule,
    sentence: describeRule(rule),
    timeLeft: rule.until && timeLeft(rule.until),
    problem: misspelling(rule, named),
  };
}

export async function namedIn({ db, environment }: Context): Promise<Named> {
  return namedBy(await allHosts(db), await allConnections(db, environment));
}

interface Storing {
  /** Whoever stores many rules reads this once. */
  named: Named;
  approvalId?: string;
  /** The caller knows that no rule is the same, which spares a search through all of them. */
  isNew?: boolean;
}

/** Stores a rule once it is known to match what it says. */
export async function storeRule(
  context: Context,
  draft: RuleDraft,
  { named, approvalId, isNew }: Storing,
): Promise<Rule> {
  const { audience, ...rule } = draft;
  const { target, until } = rule;
  if (target.kind === 'connection' && !named.connections.some(({ name }) => name === target.connection)) {
    throw notFound(`connection ${target.connection}`, 'connection');
  }
  const problem = until && until <= new Date() ? 'its end has passed' : misspelling(rule, named);
  if (problem) throw new ReacherError('invalid_input', `This rule would not work: ${problem}`);
  const memberId = audience.kind === 'member' ? (await subjectOf(context, audience.member)).id : null;
  const group = audience.kind === 'group' ? audience.group : null;
  if (group) await ensureGroup(context.db, group);
  const store = isNew ? insertRule : ensureRule;
  return store(context.db, { ...rule, memberId, group, madeBy: until && actorName(context.actor), approvalId });
}

/** What the audit log says of a rule that was added or removed. */
export function noteOn(rule: Rule, action: 'rule.add' | 'rule.remove', approval?: string): AuditNote {
  return { action, target: describeRule(rule), detail: { id: rule.id, approval } };
}

export const listRules = query({
  name: 'rule.list',
  summary: 'List the rules, or those that name one member',
  route: 'GET /rules',
  who: 'member',
  input: z.object({ member: emailSchema.optional() }),
  output: z.array(shownSchema),
  async read(context, input) {
    const member = await scopeOf(context, input.member);
    const rules = [...context.environment.rules, ...(await allRules(context.db))];
    const named = await namedIn(context);
    return rules.filter(({ audience }) => !member || namesMember(audience, member)).map((rule) => shown(rule, named));
  },
});

export const addRule = change({
  name: 'rule.add',
  summary: 'Add a rule',
  route: 'POST /rules',
  who: 'admin',
  input: ruleInputSchema,
  output: shownSchema,
  async change(context, draft) {
    const named = await namedIn(context);
    const rule = await storeRule(context, draft, { named });
    return { result: shown(rule, named), ...noteOn(rule, 'rule.add') };
  },
});

export const removeRule = change({
  name: 'rule.remove',
  summary: 'Remove a rule',
  route: 'DELETE /rules/:id',
  who: 'admin',
  input: z.object({ id: line(400) }),
  output: removed,
  async change({ db, environment }, { id }) {
    if (environment.rules.some((rule) => rule.id === id)) throw fromEnvironment('This rule');
    const rule = z.uuid().safeParse(id).success ? await deleteRule(db, id) : undefined;
    if (!rule) throw notFound(`rule ${id}`, 'rule');
    return { result: { removed: id }, ...noteOn(rule, 'rule.remove') };
  },
});

export const endOwnRule = change({
  name: 'rule.end',
  summary: 'End early a timed rule that an approval gave you',
  who: 'member',
  input: z.object({ id: line(400) }),
  output: removed,
  async change(context, { id }) {
    const rule = (await rulesNaming(context.db, await subjectOf(context))).find((it) => it.id === id && it.answersOnly);
    if (!rule) throw new ReacherError('not_found', 'You have no such timed rule, or it has ended');
    await deleteRule(context.db, id);
    return { result: { removed: id }, ...noteOn(rule, 'rule.remove') };
  },
});
