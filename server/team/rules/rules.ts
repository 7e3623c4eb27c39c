import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { identityOfHost } from '../../core/host.js';
import { line, nameSchema } from '../../core/input.js';
import { actorName, emailSchema, isAdmin } from '../../core/member.js';
import { describeRule, namesMember, type Rule, rulesOn } from '../../core/rule.js';
import { matchesHost } from '../../policy/host.js';
import { misspelling, type Named, namedBy } from '../../policy/spelling.js';
import { allConnections } from '../../store/connections.js';
import { allHosts, hostByName } from '../../store/hosts.js';
import { ensureGroup } from '../../store/members.js';
import { deleteRule, insertRule, replaceRule, ruleById, rulesNaming, sameRule } from '../../store/rules.js';
import { type AuditNote, type Context, change, query } from '../operation.js';
import { fromEnvironment, notFound, removed, scopeOf, subjectOf } from '../subject.js';
import { type RuleDraft, ruleInputSchema } from './rule-input.js';
import { readRulebook, shownSchema } from './shown.js';

export async function namedIn({ db, environment }: Context): Promise<Named> {
  return namedBy(await allHosts(db), await allConnections(db, environment));
}

interface Storing {
  /** Whoever stores many rules reads this once. */
  named: Named;
  approvalId?: string;
  /** The caller knows that no rule is the same, which spares a search through all of them. */
  isNew?: boolean;
  /** The id of the rule that it is stored in place of. */
  replaces?: string;
  /** It is stored although it cannot match what it says, which the caller reports. */
  asWritten?: boolean;
}

/** Stores a rule once it is known to match what it says. */
export async function storeRule(
  context: Context,
  draft: RuleDraft,
  { named, approvalId, isNew, replaces, asWritten }: Storing,
): Promise<Rule> {
  const { audience, ...rule } = draft;
  const { target, until } = rule;
  if (target.kind === 'connection' && !named.connections.some(({ name }) => name === target.connection)) {
    throw notFound(`connection ${target.connection}`, 'connection');
  }
  const problem = until && until <= new Date() ? 'its end has passed' : !asWritten && misspelling(rule, named);
  if (problem) throw new ReacherError('invalid_input', `This rule would not work: ${problem}`);
  const memberId = audience.kind === 'member' ? (await subjectOf(context, audience.member)).id : null;
  const group = audience.kind === 'group' ? audience.group : null;
  if (group) await ensureGroup(context.db, group);
  const row = { ...rule, memberId, group, madeBy: until && actorName(context.actor), approvalId };
  const same = isNew ? undefined : await sameRule(context.db, row);
  if (!replaces) return same ?? insertRule(context.db, row);
  if (same && same.id !== replaces) {
    throw new ReacherError('conflict', 'Another rule says that already', { hint: 'Remove this one instead.' });
  }
  // A timed allow answers more asks when another admin made it, so an edit that changes nothing keeps its maker.
  return same ?? replaceRule(context.db, replaces, row);
}

export async function storedRule({ db, environment }: Context, id: string): Promise<Rule> {
  if (environment.rules.some((rule) => rule.id === id)) throw fromEnvironment('This rule');
  const rule = z.uuid().safeParse(id).success ? await ruleById(db, id) : undefined;
  if (!rule) throw notFound(`rule ${id}`, 'rule');
  return rule;
}

/** The rules that match a registered host: by its name, its address, a glob or a tag. */
async function onHost({ db, actor }: Context, name: string, rules: readonly Rule[]): Promise<Rule[]> {
  if (!isAdmin(actor)) throw new ReacherError('forbidden', "Only an admin can list a host's rules");
  const host = await hostByName(db, name);
  if (!host) throw notFound(`host ${name}`, 'host');
  return rulesOn('host', rules).filter((rule) => matchesHost(rule, identityOfHost(host)));
}

/** What the audit log says of a rule that was added or removed. */
export function noteOn(rule: Rule, action: 'rule.add' | 'rule.remove', approval?: string): AuditNote {
  return { action, target: describeRule(rule), detail: { id: rule.id, approval } };
}

export const listRules = query({
  name: 'rule.list',
  summary: 'List the rules, or those that name one member, or that match one host or connection',
  route: 'GET /rules',
  who: 'member',
  input: z.object({
    member: emailSchema.optional(),
    host: nameSchema.optional(),
    connection: line(300).toLowerCase().optional(),
  }),
  output: z.array(shownSchema),
  async read(context, input) {
    const member = await scopeOf(context, input.member);
    const { rules, show } = await readRulebook(context);
    return (input.host ? await onHost(context, input.host, rules) : rules)
      .filter(
        ({ target }) => !input.connection || (target.kind === 'connection' && target.connection === input.connection),
      )
      .filter(({ audience }) => !member || namesMember(audience, member))
      .map(show);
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
    const rule = await storeRule(context, draft, { named: await namedIn(context) });
    return { result: (await readRulebook(context)).showStored(rule), ...noteOn(rule, 'rule.add') };
  },
});

export const removeRule = change({
  name: 'rule.remove',
  summary: 'Remove a rule',
  route: 'DELETE /rules/:id',
  who: 'admin',
  input: z.object({ id: line(400) }),
  output: removed,
  async change(context, { id }) {
    const rule = await storedRule(context, id);
    await deleteRule(context.db, id);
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
