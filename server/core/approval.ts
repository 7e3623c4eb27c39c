import type { Action } from './action.js';
import type { Vault } from './services.js';

export const APPROVAL_STATUSES = ['pending', 'approved', 'denied', 'used'] as const;

/** What a person is asked to approve, with stored secrets scrubbed. */
export interface ApprovalRequest {
  actions: Action[];
  /** A string as it is, and anything else as JSON. */
  arguments: Record<string, string>;
  /** Whether an action holds what may be a secret, which must not end up in a rule. */
  sensitive: boolean;
}

export function approvalUrl(publicUrl: string, id: string): string {
  return `${publicUrl}/approvals/${id}`;
}

interface Bound {
  id: string;
  memberId: string;
  fingerprint: string;
}

/** Bound to the fingerprint, so that a page cannot be made to show one call and approve another. */
export function approvalBinding({ id, memberId, fingerprint }: Bound, part: 'summary' | 'request'): string[] {
  return ['approval', part, id, memberId, fingerprint];
}

export function openRequest(vault: Vault, approval: Bound, sealed: Uint8Array): ApprovalRequest {
  return JSON.parse(vault.open(sealed, approvalBinding(approval, 'request')).toString());
}
