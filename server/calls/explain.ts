import type { Explain } from '../core/action.js';
import type { Budget } from '../core/budget.js';
import { ReacherError } from '../core/errors.js';
import type { Drivers, PortName } from '../core/ports/index.js';
import type { Tool } from '../core/tool.js';
import { decideAll } from '../policy/decide.js';
import { createCatalogue } from './catalogue.js';
import { openCall } from './open-call.js';
import { actionsOf } from './ports.js';

/**
 * Takes a call as far as the pipeline's decision, and stops there. Nothing is screened or scrubbed: the answer holds only
 * what the asker typed, and one that changed with a secret would confirm guesses at it.
 */
export function createExplainer(tools: readonly Tool[], drivers: Drivers, budget: Budget): Explain {
  const catalogue = createCatalogue(tools, drivers);
  return async (access, name, input) => {
    const { tool, parameters } = catalogue.find(name);
    const { args } = parameters.parse(input);
    const call = openCall(access, { progress() {} }, { dryRun: true, budget });
    try {
      const plan = tool.plan(args);
      const actions = await call.within(actionsOf(tool, plan, drivers, call));
      const { verdict, reason, rule, adminApproval } = decideAll(actions, access.rules) ?? {
        verdict: 'allow',
        reason: 'The call names no target beforehand',
      };
      const vet = <Name extends PortName>(port: Name): Promise<void> | undefined => {
        const planned = plan[port];
        return planned === undefined ? undefined : drivers[port].vet?.(planned, call).catch(onlyRefusal);
      };
      if (verdict !== 'deny') await call.within(Promise.all(tool.needs.map(vet)));
      return { verdict, reason, rule, adminApproval };
    } catch (error) {
      if (!(error instanceof ReacherError) || error.code === 'invalid_input') throw error;
      return {
        verdict: 'deny',
        reason: error.message,
        hint: error.code === 'address_refused' ? error.hint : undefined,
      };
    } finally {
      call.close();
    }
  };
}

/** A name that does not resolve just now says nothing of what is allowed. */
function onlyRefusal(error: unknown): void {
  if (error instanceof ReacherError && error.code === 'address_refused') throw error;
}
