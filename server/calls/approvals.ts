import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { whereOf } from '../core/action.js';
import { approvalBinding, approvalUrl } from '../core/approval.js';
import { notesOf } from '../core/audit.js';
import { ReacherError } from '../core/errors.js';
import { visible } from '../core/formats/text.js';
import type { Vault } from '../core/services.js';
import {
  type Approval,
  approvalById,
  approvalFor,
  approvalsOf,
  insertApproval,
  lockApprovalsOf,
  updateApproval,
} from '../store/approvals.js';
import type { Db } from '../store/engine/db.js';
import { memberByEmail } from '../store/members.js';
import { fingerprintOf, type Question, requestOf, summaryOf } from './approval-request.js';
import type { Announce } from './approval-webhook.js';
import { redactText } from './redact.js';

const MAX_PENDING = 20;
const POLL_MS = 250;

export interface Approvals {
  /** When this exact call is already waiting for a person, waits a short while for their decision. */
  wait(question: Question): Promise<void>;
  /** Spends the approval of this exact call; without one, asks for it and throws. */
  spend(question: Question): Promise<{ id: string; by: string | null }>;
}

interface Dependencies {
  db: Db;
  vault: Vault;
  fingerprintKey: Uint8Array;
  publicUrl: string;
  announce: Announce;
  lifeSeconds: number;
  waitSeconds: number;
}

/** `asked` is a request that nobody has been told of yet. */
type Standing = Pick<Approval, 'id' | 'callId' | 'decidedBy'> & { status: Approval['status'] | 'asked' };

export function createApprovals(dependencies: Dependencies): Approvals {
  const { db, vault, fingerprintKey, publicUrl, announce, lifeSeconds, waitSeconds } = dependencies;
  const polls = new Map<string, Promise<boolean>>();

  /** The calls that wait for one approval share each look at it. */
  function staysPending(id: string): Promise<boolean> {
    const poll =
      polls.get(id) ??
      sleep(POLL_MS)
        .then(async () => (await approvalById(db, id))?.status === 'pending')
        .finally(() => polls.delete(id));
    polls.set(id, poll);
    return poll;
  }

  async function wait(question: Question): Promise<void> {
    const { call } = question;
    const approval = await approvalFor(db, call.access.member.id, fingerprintOf(fingerprintKey, question));
    if (approval?.status !== 'pending' || approval.adminApproval !== demandOf(question).adminApproval) return;
    call.progress(`Waiting for approval at ${approvalUrl(publicUrl, approval.id)}`);
    const until = Date.now() + waitSeconds * 1000;
    while (Date.now() < until && (await staysPending(approval.id))) call.signal.throwIfAborted();
  }

  async function ask(tx: Db, question: Question, fingerprint: string): Promise<Standing> {
    const { call, client, tool } = question;
    const bound = { id: randomUUID(), memberId: call.access.member.id, fingerprint };
    if ((await approvalsOf(tx, bound.memberId, 'pending')).length >= MAX_PENDING) {
      throw new ReacherError('rate_limited', `${MAX_PENDING} of your calls are already waiting for approval`, {
        hint: `Have some approved or denied at ${publicUrl}/approvals, or let them expire.`,
      });
    }
    const sealed = {
      sealedSummary: vault.seal(summaryOf(question), approvalBinding(bound, 'summary')),
      sealedRequest: vault.seal(JSON.stringify(requestOf(question)), approvalBinding(bound, 'request')),
    };
    const about = { callId: call.id, client, tool: tool.name, target: targetOf(question), ...demandOf(question) };
    await insertApproval(tx, { ...bound, ...about, ...sealed }, lifeSeconds);
    return { id: bound.id, callId: call.id, status: 'asked', decidedBy: null };
  }

  async function settle(tx: Db, question: Question): Promise<Standing> {
    const { member } = question.call.access;
    const fingerprint = fingerprintOf(fingerprintKey, question);
    const demand = demandOf(question);
    await lockApprovalsOf(tx, member.id);
    // A client that has left would never see the result, so it must not use the approval up.
    question.call.signal.throwIfAborted();
    const approval = await approvalFor(tx, member.id, fingerprint);
    if (!approval) return ask(tx, question, fingerprint);
    if (approval.status === 'denied') return approval;
    if (approval.status === 'pending' && approval.adminApproval === demand.adminApproval) return approval;
    if (approval.status === 'approved' && !approval.asRule && (await stillCounts(tx, approval, demand.adminApproval))) {
      await updateApproval(tx, approval.id, { status: 'used' });
      return { ...approval, status: 'used' };
    }
    await updateApproval(tx, approval.id, { ...demand, status: 'pending', decidedBy: null, asRule: false });
    return { ...approval, status: 'asked', decidedBy: null };
  }

  async function spend(question: Question): ReturnType<Approvals['spend']> {
    const { id, callId, status, decidedBy } = await db.transaction((tx) => settle(tx, question));
    if (status === 'used') return { id, by: decidedBy };
    const url = approvalUrl(publicUrl, id);
    if (status === 'denied') {
      throw new ReacherError('approval_denied', `This call was denied by ${decidedBy}`, {
        hint: `Do not repeat it: ask the user what they want instead. The denial stands until ${url} expires.`,
      });
    }
    const { call, client, tool } = question;
    const { reason, adminApproval } = demandOf(question);
    if (callId !== call.id) notesOf(call).askedIn = callId;
    if (status === 'asked') {
      const what = { tool: tool.name, target: targetOf(question), summary: summaryOf(question) };
      announce({ ...what, url, member: call.access.member.email, client, adminApproval });
    }
    const who = adminApproval ? 'an admin other than them must approve it' : 'they approve it';
    throw new ReacherError('approval_required', `This call needs approval: ${reason}`, {
      hint: `Give the user approval_url, where ${who}. Then repeat the identical call, which runs once.`,
      fields: { approval_url: url },
    });
  }

  return { wait, spend };
}

function demandOf({ call, judgement }: Question): Pick<Approval, 'reason' | 'adminApproval'> {
  return { reason: visible(redactText(judgement.reason, call.scrub)), adminApproval: judgement.adminApproval === true };
}

function targetOf({ call, actions }: Question): string {
  return visible(call.scrub([...new Set(actions.map(whereOf))].join(', ')));
}

/** Whether whoever approved could still do so, under the rules and roles as they are now. */
async function stillCounts(db: Db, { member, decidedBy }: Approval, adminApproval: boolean): Promise<boolean> {
  if (decidedBy === member) return !adminApproval;
  const approver = decidedBy ? await memberByEmail(db, decidedBy) : undefined;
  return approver?.role === 'admin' && approver.status !== 'disabled';
}
