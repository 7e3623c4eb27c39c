import { type Approvals, createApprovals } from '../calls/approvals.js';
import type { Services } from './services.js';

export function setUpOversight(_: Services): { approvals: Approvals; close(): Promise<void> } {
  return { approvals: createApprovals(), async close() {} };
}
