import type { Outcome } from '../core/audit.js';
import type { Call } from '../core/call.js';
import { type ErrorCode, loggable, ReacherError } from '../core/errors.js';
import type { Log } from '../core/services.js';
import type { Result } from '../core/tool.js';

const OUTCOME_OF: Partial<Record<ErrorCode, Outcome>> = {
  invalid_input: 'invalid',
  denied: 'refused',
  paused: 'refused',
  domain_not_allowed: 'refused',
  address_refused: 'refused',
  approval_denied: 'refused',
  rate_limited: 'refused',
  unauthenticated: 'refused',
  approval_required: 'pending',
};

/** Words anything thrown as a failed result. Of an unexpected error the caller sees only the call's id. */
export function failureOf(error: unknown, call: Call, log: Log): { result: Result; outcome: Outcome } {
  if (error instanceof ReacherError) {
    const { message, code, hint, fields } = error;
    return { result: { success: false, error: message, code, ...fields, hint }, outcome: OUTCOME_OF[code] ?? 'failed' };
  }
  log.error({ call: call.id, error: call.scrub(loggable(error)) }, 'a call crashed');
  const hint = 'An admin can find this call in the server log.';
  return {
    result: { success: false, error: `Internal error in call ${call.id}`, code: 'internal', hint },
    outcome: 'crashed',
  };
}
