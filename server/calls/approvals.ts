import type { Action } from '../core/action.js';
import type { Call } from '../core/call.js';
import { ReacherError } from '../core/errors.js';
import type { Arguments, Tool } from '../core/tool.js';
import type { Judgement } from '../policy/decide.js';

/** A call that the rules ask about. */
export interface Question {
  call: Call;
  client: string;
  tool: Tool;
  args: Arguments;
  actions: readonly Action[];
  judgement: Judgement;
}

export interface Approvals {
  /** When this exact call is already waiting for a person, waits a short while for their decision. */
  wait(question: Question): Promise<void>;
  /** Spends the approval of this exact call and returns its id; without one, asks for it and throws. */
  spend(question: Question): Promise<string>;
}

export function createApprovals(): Approvals {
  return {
    async wait() {},
    async spend({ judgement }) {
      throw new ReacherError('approval_required', `This call needs approval: ${judgement.reason}`);
    },
  };
}
