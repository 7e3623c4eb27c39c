import { randomUUID } from 'node:crypto';
import { ReacherError } from '../core/errors.js';
import type { Look } from '../core/ports/driver.js';
import { decide } from '../policy/decide.js';
import type { OpenCall } from './open-call.js';
import { refusal } from './refusal.js';
import type { Facts, Trail } from './trail.js';

/** A read that a call makes before it may run is judged and recorded like a call of its own. */
export function lookFor(call: OpenCall, facts: Facts, start: (call: OpenCall, facts: Facts) => Trail): Look {
  return async (action, read) => {
    const judgement = decide(action, call.access.rules);
    if (judgement.verdict !== 'allow') throw refusal(judgement, call.access);
    const own = { ...call, id: randomUUID(), cleared: [action], further: [] };
    const trail = start(own, { ...facts, input: {}, diffFor: call.id, actions: [action], judgement });
    await trail.begin();
    try {
      const result = await read();
      await trail.end('ok', { success: true });
      return result;
    } catch (error) {
      await trail.end('failed', { success: false, code: error instanceof ReacherError ? error.code : 'internal' });
      throw error;
    }
  };
}
