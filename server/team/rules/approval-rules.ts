import { createHash } from 'node:crypto';
import type { ApprovalRequest } from '../../core/approval.js';
import { ReacherError } from '../../core/errors.js';
import { parseDuration } from '../../core/formats/durations.js';
import { isAdmin } from '../../core/member.js';
import { describeRule } from '../../core/rule.js';
import { readAccess } from '../../store/access.js';
import type { Approval } from '../../store/approvals.js';
import { deleteRule, rulesFromApproval } from '../../store/rules.js';
import type { AuditNote, Context } from '../operation.js';
import { alwaysRules, timedRules } from './offers.js';
import type { RuleDraft } from './rule-input.js';
import { namedIn, noteOn, storeRule } from './rules.js';

/** The decisions that approve a call by adding rules. */
export const LASTING = ['15m', '1h', 'always'] as const;

export interface Offers {
  timed: RuleDraft[];
  always: RuleDraft[];
}

export const NO_OFFERS: Offers = { timed: [], always: [] };

/** What the actor, who may approve this call, can add to the rules instead of approving it once. */
export async function offersOn(
  { db, environment, actor }: Context,
  approval: Approval,
  request: ApprovalRequest,
): Promise<Offers> {
  const access = await readAccess(db, environment, approval.memberId);
  if (!access) return NO_OFFERS;
  const asked = { member: approval.member, request, rules: access.rules };
  return {
    timed: timedRules(asked, actor.member?.id !== approval.memberId),
    always: isAdmin(actor) ? alwaysRules(asked) : [],
  };
}

/** A page sends this back with its decision, so that no rule is added that it did not show. */
export function digestOf({ timed, always }: Offers): string {
  return createHash('sha256')
    .update(JSON.stringify([timed.map(describeRule), always.map(describeRule)]))
    .digest('base64url');
}

export async function addOffered(
  context: Context,
  { id }: Approval,
  offers: Offers,
  { decision, shown }: { decision: (typeof LASTING)[number]; shown?: string },
): Promise<AuditNote[]> {
  const isAlways = decision === 'always';
  if (isAlways && !isAdmin(context.actor)) throw new ReacherError('forbidden', 'Only an admin can always allow a call');
  const drafts = isAlways ? offers.always : offers.timed;
  if (drafts.length === 0) {
    throw new ReacherError('conflict', 'No rule for just this call would win over the one that asks', {
      hint: 'Approve it once, or change the rules.',
    });
  }
  if (shown !== digestOf(offers)) {
    throw new ReacherError('conflict', 'The rules have changed since this page was shown, so nothing was approved', {
      hint: 'Read what it offers now, and decide again.',
    });
  }
  const until = isAlways ? undefined : new Date(Date.now() + parseDuration(decision));
  const named = await namedIn(context);
  const steps: AuditNote[] = [];
  for (const draft of drafts)
    steps.push(noteOn(await storeRule(context, { ...draft, until }, { named, approvalId: id }), 'rule.add', id));
  return steps;
}

export async function removeAdded({ db }: Context, { id }: Approval): Promise<AuditNote[]> {
  const rules = await rulesFromApproval(db, id);
  for (const rule of rules) await deleteRule(db, rule.id);
  return rules.map((rule) => noteOn(rule, 'rule.remove', id));
}
