import { z } from 'zod';
import { whatOf, whereOf } from '../../core/action.js';
import {
  APPROVAL_STATUSES,
  type ApprovalRequest,
  approvalBinding,
  approvalUrl,
  openRequest,
} from '../../core/approval.js';
import { ReacherError } from '../../core/errors.js';
import { choice, line } from '../../core/input.js';
import { type Actor, actorName, emailSchema, isAdmin } from '../../core/member.js';
import { describeRule } from '../../core/rule.js';
import { readAccess } from '../../store/access.js';
import {
  type Approval,
  approvalById,
  approvalsOf,
  lockApprovalsOf,
  sealedRequestOf,
  updateApproval,
} from '../../store/approvals.js';
import { type AuditNote, type Context, change, query } from '../operation.js';
import { scopeOf } from '../subject.js';
import { alwaysRules } from './always-allow.js';
import type { RuleDraft } from './rule-input.js';
import { storeRule } from './rules.js';

const DECISIONS = ['approve', 'deny', 'always'] as const;
const byId = z.object({ id: line(100).toLowerCase() });

const listedSchema = z.object({
  id: z.string(),
  url: z.string(),
  member: z.string(),
  client: z.string(),
  tool: z.string(),
  target: z.string(),
  summary: z.string().describe('One redacted line of what would run'),
  reason: z.string(),
  adminApproval: z.boolean().describe('Only an admin other than the caller may approve'),
  status: z.enum(APPROVAL_STATUSES),
  decidedBy: z.string().nullable(),
  createdAt: z.date(),
  expiresAt: z.date(),
  mayDecide: z.boolean().describe('Whether this actor may approve it now'),
  mayDeny: z.boolean(),
});
type Listed = z.infer<typeof listedSchema>;

export const listApprovals = query({
  name: 'approval.list',
  summary: 'List the approvals that have not expired, the waiting ones first',
  route: 'GET /approvals',
  who: 'member',
  input: z.object({ member: emailSchema.optional(), status: choice(APPROVAL_STATUSES).optional() }),
  output: z.array(listedSchema),
  async read(context, { member, status }) {
    const approvals = await approvalsOf(context.db, (await scopeOf(context, member))?.id, status);
    return approvals.map((approval) => listed(context, approval));
  },
});

export const showApproval = query({
  name: 'approval.show',
  summary: 'Show exactly what an approval would run',
  route: 'GET /approvals/:id',
  who: 'member',
  input: byId,
  output: listedSchema.extend({
    actions: z.array(z.object({ what: z.string(), where: z.string(), action: z.record(z.string(), z.unknown()) })),
    arguments: z.record(z.string(), z.string()),
    always: z.array(z.string()).describe('The rules that "always allow" would make; empty where it is not possible'),
  }),
  async read(context, { id }) {
    const approval = await find(context, id);
    const request = await requestOf(context, approval);
    return {
      ...listed(context, approval),
      actions: request.actions.map((action) => ({
        what: whatOf(action),
        where: whereOf(action),
        action: { ...action },
      })),
      arguments: request.arguments,
      always: (await offeredRules(context, approval, request)).map(describeRule),
    };
  },
});

export const decideApproval = change({
  name: 'approval.decide',
  summary: 'Approve a call once, deny it, or approve it and allow it from now on',
  who: 'member',
  input: byId.extend({ decision: choice(DECISIONS) }),
  output: listedSchema,
  async change(context, { id, decision }) {
    if (context.actor.via !== 'console') throw new ReacherError('forbidden', 'Only a signed-in person can decide');
    return decide(context, id, decision);
  },
});

export const denyApproval = change({
  name: 'approval.deny',
  summary: 'Deny a call, or take back an approval that has not been used',
  route: 'DELETE /approvals/:id',
  who: 'member',
  input: byId,
  output: listedSchema,
  change: (context, { id }) => decide(context, id, 'deny'),
});

async function decide(
  context: Context,
  id: string,
  decision: (typeof DECISIONS)[number],
): Promise<AuditNote & { result: Listed; steps: AuditNote[] }> {
  const { actor, db } = context;
  await lockApprovalsOf(db, (await find(context, id)).memberId);
  const approval = await find(context, id);
  if (decision === 'deny' ? !isOpen(approval) : approval.status !== 'pending') {
    throw new ReacherError('conflict', `This request has already been ${approval.status}`);
  }
  if (decision !== 'deny' && !mayApprove(actor, approval)) {
    throw new ReacherError('forbidden', 'Only an admin other than the caller can approve this call');
  }
  const steps = decision === 'always' ? await addAlwaysRules(context, approval) : [];
  const decided = { status: decision === 'deny' ? 'denied' : 'approved', decidedBy: actorName(actor) } as const;
  await updateApproval(db, id, decided);
  const { member, tool, target, callId } = approval;
  const result = listed(context, { ...approval, ...decided });
  const detail = { approval: id, for: member, tool, summary: result.summary };
  return { result, steps, kind: 'approval', action: `approval.${decision}`, target, callId, detail };
}

async function addAlwaysRules(context: Context, approval: Approval): Promise<AuditNote[]> {
  if (!isAdmin(context.actor)) throw new ReacherError('forbidden', 'Only an admin can always allow a call');
  const drafts = await offeredRules(context, approval, await requestOf(context, approval));
  if (drafts.length === 0) {
    throw new ReacherError('conflict', 'No rule for just this call would win over the one that asks', {
      hint: 'Approve it once, or change the rules.',
    });
  }
  const steps: AuditNote[] = [];
  for (const draft of drafts) {
    const rule = await storeRule(context, draft);
    steps.push({ action: 'rule.add', target: describeRule(rule), detail: { id: rule.id, approval: approval.id } });
  }
  return steps;
}

async function offeredRules(context: Context, approval: Approval, request: ApprovalRequest): Promise<RuleDraft[]> {
  if (!isAdmin(context.actor) || !mayApprove(context.actor, approval)) return [];
  const access = await readAccess(context.db, context.environment, approval.memberId);
  return access ? alwaysRules(approval.member, request, access.rules) : [];
}

/** To a member, a colleague's approval is as absent as one that never was. */
async function find({ actor, db }: Context, id: string): Promise<Approval> {
  const approval = z.uuid().safeParse(id).success ? await approvalById(db, id) : undefined;
  if (approval && (isAdmin(actor) || approval.memberId === actor.member?.id)) return approval;
  throw new ReacherError('not_found', 'There is no such approval for you, or it has expired', {
    hint: 'Repeating the call asks again.',
  });
}

async function requestOf({ db, vault }: Context, approval: Approval): Promise<ApprovalRequest> {
  return openRequest(vault, approval, await sealedRequestOf(db, approval.id));
}

function mayApprove(actor: Actor, { status, memberId, adminApproval }: Approval): boolean {
  if (actor.via !== 'console' || status !== 'pending') return false;
  return actor.member.id === memberId ? !adminApproval : isAdmin(actor);
}

function isOpen({ status }: Approval): boolean {
  return status === 'pending' || status === 'approved';
}

function listed({ actor, vault, publicUrl }: Context, approval: Approval): Listed {
  return listedSchema.parse({
    ...approval,
    url: approvalUrl(publicUrl, approval.id),
    summary: vault.open(approval.sealedSummary, approvalBinding(approval, 'summary')).toString(),
    mayDecide: mayApprove(actor, approval),
    mayDeny: isOpen(approval),
  });
}
