import { z } from 'zod';
import { line } from '../../core/input.js';
import { emailSchema } from '../../core/member.js';
import { describeRule, namesMember, type Rule, ruleSchema } from '../../core/rule.js';
import { ensureGroup } from '../../store/members.js';
import { allRules, deleteRule, ensureRule } from '../../store/rules.js';
import { connectionNamed } from '../apis/connections.js';
import { type Context, change, query } from '../operation.js';
import { fromEnvironment, notFound, removed, scopeOf, subjectOf } from '../subject.js';
import { type RuleDraft, ruleInputSchema } from './rule-input.js';

const shownSchema = ruleSchema.extend({ sentence: z.string() });

function shown(rule: Rule): z.infer<typeof shownSchema> {
  return { ...rule, sentence: describeRule(rule) };
}

/** Stores a rule once what it names is known to exist. */
export async function storeRule(context: Context, { audience, ...rule }: RuleDraft): Promise<Rule> {
  if (rule.target.kind === 'connection') await connectionNamed(context, rule.target.connection);
  const memberId = audience.kind === 'member' ? (await subjectOf(context, audience.member)).id : null;
  const group = audience.kind === 'group' ? audience.group : null;
  if (group) await ensureGroup(context.db, group);
  return ensureRule(context.db, { ...rule, memberId, group });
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
    return rules.filter(({ audience }) => !member || namesMember(audience, member)).map(shown);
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
    const rule = shown(await storeRule(context, draft));
    return { result: rule, target: rule.sentence, detail: { id: rule.id } };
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
    return { result: { removed: id }, target: describeRule(rule), detail: { id } };
  },
});
