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
import {
  type Approval,
  approvalById,
  approvalsOf,
  lockApprovalsOf,
  sealedRequestOf,
  updateApproval,
} from '../../store/approvals.js';
import { rulesFromApproval } from '../../store/rules.js';
import { type AuditNote, type Context, change, query } from '../operation.js';
import { scopeOf } from '../subject.js';
import { addOffered, digestOf, LASTING, NO_OFFERS, offersOn, removeAdded } from './approval-rules.js';

const DECISIONS = ['approve', 'deny', ...LASTING] as const;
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

const decidedSchema = listedSchema.extend({
  withdrawn: z.boolean().describe('It had been approved before it was denied'),
  removedRules: z.number(),
});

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
    timed: z.array(z.string()).describe('The same, for 15 minutes or an hour'),
    shown: z.string().describe('A digest of both, which a decision that makes rules must quote'),
    added: z.array(z.string()).describe('The rules that it has made, which denying it removes'),
  }),
  async read(context, { id }) {
    const approval = await find(context, id);
    const request = await requestOf(context, approval);
    const offers = mayApprove(context.actor, approval) ? await offersOn(context, approval, request) : NO_OFFERS;
    return {
      ...listed(context, approval),
      actions: request.actions.map((action) => ({
        what: whatOf(action),
        where: whereOf(action),
        action: { ...action },
      })),
      arguments: request.arguments,
      always: offers.always.map(describeRule),
      timed: offers.timed.map(describeRule),
      shown: digestOf(offers),
      added: (await rulesFromApproval(context.db, id)).map(describeRule),
    };
  },
});

export const decideApproval = change({
  name: 'approval.decide',
  summary: 'Approve a call once, deny it, or allow such calls for a time or from now on',
  who: 'member',
  input: byId.extend({ decision: choice(DECISIONS), shown: line(100).optional() }),
  output: decidedSchema,
  async change(context, { id, decision, shown }) {
    if (context.actor.via !== 'console') throw new ReacherError('forbidden', 'Only a signed-in person can decide');
    return decide(context, id, decision, shown);
  },
});

export const denyApproval = change({
  name: 'approval.deny',
  summary: 'Deny a call, or take back an unused approval with the rules that it added',
  route: 'DELETE /approvals/:id',
  who: 'member',
  input: byId,
  output: decidedSchema,
  change: (context, { id }) => decide(context, id, 'deny'),
});

async function decide(
  context: Context,
  id: string,
  decision: (typeof DECISIONS)[number],
  shown?: string,
): Promise<AuditNote & { result: z.infer<typeof decidedSchema>; steps: AuditNote[] }> {
  const { actor, db } = context;
  await lockApprovalsOf(db, (await find(context, id)).memberId);
  const approval = await find(context, id);
  if (decision === 'deny' ? !isOpen(approval) : approval.status !== 'pending') {
    throw new ReacherError('conflict', `This request has already been ${approval.status}`);
  }
  if (decision !== 'deny' && !mayApprove(actor, approval)) {
    throw new ReacherError('forbidden', 'Only an admin other than the caller can approve this call');
  }
  const asRule = decision !== 'approve' && decision !== 'deny';
  let steps: AuditNote[] = [];
  if (decision === 'deny') steps = await removeAdded(context, approval);
  if (asRule) {
    const offers = await offersOn(context, approval, await requestOf(context, approval));
    steps = await addOffered(context, approval, offers, { decision, shown });
  }
  const decided = { status: decision === 'deny' ? 'denied' : 'approved', decidedBy: actorName(actor), asRule } as const;
  await updateApproval(db, id, decided);
  const { member, tool, target, callId } = approval;
  const withdrawn = approval.status === 'approved';
  const result = {
    ...listed(context, { ...approval, ...decided }),
    withdrawn,
    removedRules: asRule ? 0 : steps.length,
  };
  const detail = { approval: id, for: member, tool, summary: result.summary };
  const isTimed = asRule && decision !== 'always';
  const action = `approval.${isTimed ? 'approve' : decision}`;
  return {
    result,
    steps,
    kind: 'approval',
    action,
    target,
    callId,
    detail: { ...detail, lasts: isTimed ? decision : undefined },
  };
}

/** A member is told that a colleague's approval does not exist. */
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
