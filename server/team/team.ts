import { ReacherError } from '../core/errors.js';
import { parseInput } from '../core/input.js';
import { type Actor, isAdmin } from '../core/member.js';
import type { AuditWriter } from '../store/audit/writer.js';
import type { Db } from '../store/engine/db.js';
import { inChange } from '../store/engine/revision.js';
import { memberById } from '../store/members.js';
import { entryMaker, type Hide } from './audit/entries.js';
import { watchLosses } from './losses.js';
import type { AuditNote, Context, Operation } from './operation.js';
import { refusalOf } from './refusals.js';
import { forgetLostSites } from './saved-sign-ins.js';

/** Is told what a change takes with it, before the change stands. Throwing undoes the change. */
export type Review = (losses: string[]) => void;

/** The one way to administer: the console, the API and so the CLI all come through here. */
export interface Team {
  run<Input, Output>(
    actor: Actor,
    operation: Operation<Input, Output>,
    input?: unknown,
    review?: Review,
  ): Promise<Output>;
}

export function createTeam({
  audit,
  hide,
  ...services
}: Omit<Context, 'actor'> & { audit: AuditWriter; hide: Hide }): Team {
  async function record(actor: Actor, operation: Operation, note: AuditNote): Promise<void> {
    const entryOf = await entryMaker({ ...services, actor }, operation, hide);
    await audit.append(entryOf(note));
  }

  async function run<Input, Output>(
    actor: Actor,
    operation: Operation<Input, Output>,
    rawInput: unknown,
    review?: Review,
  ): Promise<Output> {
    if (operation.who === 'admin' && !isAdmin(actor)) throw new ReacherError('forbidden', 'Only an admin can do this');
    const input = parseInput(operation.input, rawInput);

    if ('read' in operation) {
      await audit.flush();
      return operation.read({ ...services, actor, record: (note) => record(actor, operation, note) }, input);
    }
    return inChange(services.db, async (tx) => {
      await confirm(tx, actor);
      // This change may give back a site that was lost since the last one, as when a timed rule ran out.
      await forgetLostSites({ ...services, db: tx });
      const losses = review && (await watchLosses(tx, actor));
      const { result, steps = [], ...note } = await operation.change({ ...services, actor, db: tx }, input);
      await forgetLostSites({ ...services, db: tx });
      if (losses) review(await losses());
      const entryOf = await entryMaker({ ...services, actor, db: tx }, operation, hide);
      for (const done of [...steps, note]) await audit.appendIn(tx, entryOf(done));
      return result;
    });
  }

  return {
    run: (actor, operation, input = {}, review = undefined) =>
      run(actor, operation, input, review).catch(async (error: unknown) => {
        const refusal = refusalOf(actor, operation, input, error);
        if (refusal) await record(actor, operation, refusal);
        throw error;
      }),
  };
}

/** A change waits its turn, and the one before it may have taken its actor's rights. */
async function confirm(tx: Db, { member }: Actor): Promise<void> {
  if (!member) return;
  const now = await memberById(tx, member.id);
  if (now?.role !== member.role || now.status === 'disabled') {
    throw new ReacherError('forbidden', 'Your account changed just now');
  }
}
