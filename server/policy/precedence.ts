import type { Decision } from '../core/action.js';
import { describeRule, type Effect, type Rule } from '../core/rule.js';

const STRICTNESS: Record<Effect, number> = { allow: 0, ask: 1, deny: 3 };

/** Settles the rules that matched one action. Their order never matters. */
export function settle(matches: readonly Rule[], unmatchedReason: string): Decision {
  const standing = best(matches.filter(({ answersOnly }) => !answersOnly));
  if (!standing) return { verdict: 'deny', reason: unmatchedReason };
  const winner = best(matches.filter((rule) => answers(rule, standing))) ?? standing;
  const adminApproval = winner.effect === 'ask' && winner.adminApproval;
  return { verdict: winner.effect, rule: winner, reason: describeRule(winner), adminApproval };
}

/** A timed allow beats every ask that its maker could have approved for the member. */
export function answers({ effect, until, byOtherAdmin }: Rule, other: Rule): boolean {
  return (
    other.effect === 'ask' && effect === 'allow' && until !== undefined && (!other.adminApproval || !!byOtherAdmin)
  );
}

function best(rules: readonly Rule[]): Rule | undefined {
  let winner: Rule | undefined;
  for (const rule of rules) {
    if (!winner || (rank(rule) - rank(winner) || winner.id.localeCompare(rule.id)) > 0) winner = rule;
  }
  return winner;
}

/** A deny wins; then a narrow rule; then an ask, an admin's before the member's own. */
function rank(rule: Rule): number {
  if (rule.effect === 'deny') return 8;
  return (isNarrow(rule) ? 4 : 0) + (rule.effect === 'ask' ? 1 + Number(rule.adminApproval) : 0);
}

export function isNarrow({ target }: Rule): boolean {
  if (target.kind !== 'site' && target.reads) return true;
  if (target.kind === 'connection') return target.methods !== undefined || target.path !== undefined;
  return target.kind === 'host' && target.command !== undefined;
}

/** The stricter of two decisions; the first on a tie. */
export function stricter<T extends Decision>(a: T, b: T): T {
  const strictness = ({ verdict, adminApproval }: Decision): number => STRICTNESS[verdict] + (adminApproval ? 1 : 0);
  return strictness(b) > strictness(a) ? b : a;
}
