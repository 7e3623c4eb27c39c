import { z } from 'zod';
import { timeLeft } from '../../core/formats/durations.js';
import { isAdmin } from '../../core/member.js';
import { describeRule, type Rule, ruleSchema, rulesOn } from '../../core/rule.js';
import { outrankedBy } from '../../policy/outranked.js';
import { misspelling, namedBy } from '../../policy/spelling.js';
import { allConnections } from '../../store/connections.js';
import { allHosts } from '../../store/hosts.js';
import { allMembers } from '../../store/members.js';
import { allRules } from '../../store/rules.js';
import type { Context } from '../operation.js';

export const shownSchema = ruleSchema.extend({
  sentence: z.string(),
  timeLeft: z.string().optional(),
  problem: z.string().optional().describe('Why it does not match what it seems to, with the right spelling'),
  warning: z.string().optional().describe('Why calls will not go as it says, given the other rules and the hosts'),
});
export type ShownRule = z.infer<typeof shownSchema>;

interface Rulebook {
  /** Those from the settings too. */
  rules: Rule[];
  show(rule: Rule): ShownRule;
  /** Shows a rule that was just stored. A new ask or deny also warns of an allow that it has made idle. */
  showStored(rule: Rule): ShownRule;
}

export async function readRulebook({ db, environment, actor }: Context): Promise<Rulebook> {
  const rules = [...environment.rules, ...(await allRules(db))];
  const hosts = new Map((await allHosts(db)).map((host) => [host.name, host]));
  const named = namedBy([...hosts.values()], await allConnections(db, environment));
  const members = await allMembers(db);
  const winnerOver = outrankedBy({ rules, hosts, members });
  const groups = new Set(members.flatMap((member) => member.groups));
  const addresses = new Set([...hosts.values()].map(({ address }) => address.toLowerCase()));
  const hasTailnet = rulesOn('host', environment.rules).some(({ target }) => target.via === 'tailnet');
  const withLogins = new Set(rulesOn('host', rules).flatMap(({ target }) => (target.login ? target.host : [])));

  /** A mistyped allow shows at its first use, but a mistyped deny or ask never does. */
  function whyIdle({ audience, target }: Rule): string | undefined {
    if (audience.kind === 'group' && !groups.has(audience.group)) return `nobody is in the group ${audience.group}`;
    if (target.kind !== 'host' || target.host.includes('*') || hasTailnet) return undefined;
    const [, tag] = target.host.split(/^tag:/);
    if (tag) return named.tags.has(tag) ? undefined : `no host has the tag ${tag}`;
    return hosts.has(target.host) || addresses.has(target.host) ? undefined : `there is no host ${target.host}`;
  }

  function warningOn(rule: Rule): string | undefined {
    const { effect, target } = rule;
    const winner = winnerOver(rule);
    if (winner) {
      const way = winner.effect === 'ask' ? ' An allow beats an ask when it is narrower or timed.' : '';
      return `It has no effect, because another rule outranks it: ${describeRule(winner)}.${way}`;
    }
    const idle = effect !== 'allow' && whyIdle(rule);
    if (idle) return `It guards nothing yet, because ${idle}.`;
    if (effect === 'deny' || target.kind !== 'host' || target.login || environment.defaultLogin) return undefined;
    // An ask without a login still tightens the logins that other rules open.
    const tightens = effect === 'ask' && withLogins.has(target.host);
    return hosts.get(target.host)?.login === null && !tightens
      ? `It opens nothing, because ${target.host} has no default login. Give the host a login, or name one in the rule.`
      : undefined;
  }

  const show = (rule: Rule): ShownRule => ({
    ...rule,
    sentence: describeRule(rule),
    timeLeft: rule.until && timeLeft(rule.until),
    problem: misspelling(rule, named),
    // A warning may tell of a host's tags or login, which only admins can list.
    warning: isAdmin(actor) ? warningOn(rule) : undefined,
  });

  function showStored(rule: Rule): ShownRule {
    const shown = show(rule);
    const idle = rule.effect === 'allow' ? [] : rules.filter((it) => winnerOver(it)?.id === rule.id);
    if (!idle[0] || shown.warning) return shown;
    const which = idle.length > 1 ? `${idle.length} rules, such as` : 'this rule';
    return { ...shown, warning: `It takes away all effect from ${which}: ${describeRule(idle[0])}.` };
  }

  return { rules, show, showStored };
}
