import { ReacherError } from '../core/errors.js';
import { parseInput } from '../core/input.js';
import { type Actor, isAdmin } from '../core/member.js';
import type { AuditWriter } from '../store/audit/writer.js';
import type { Db } from '../store/engine/db.js';
import { inChange } from '../store/engine/revision.js';
import { memberById } from '../store/members.js';
import { entryMaker, type Hide } from './audit/entries.js';
import { watchLosses } from './losses.js';
import type { AuditNote, Context, Operation, Query } from './operation.js';
import { refusalOf } from './refusals.js';
import { forgetLostSites } from './saved-sign-ins.js';

/** Runs a query as the same actor. */
export type Read = <Input, Output>(query: Query<Input, Output>, input?: object) => Promise<Output>;

/** What a caller does inside a change's transaction, where no other change can come between. Throwing undoes the change. */
export interface Safeguards {
  /** Gives the part of the input that depends on how things stand. It must read with `read` alone. */
  complete?(read: Read): Promise<object>;
  /** Is told what the change takes with it. */
  review?(losses: string[]): void;
}

/** The one way to administer: the console, the API and so the CLI all come through here. */
export interface Team {
  run<Input, Output>(
    actor: Actor,
    operation: Operation<Input, Output>,
    input?: object,
    safeguards?: Safeguards,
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

  function read<Input, Output>(actor: Actor, db: Db, query: Query<Input, Output>, input: unknown): Promise<Output> {
    return query.read(
      { ...services, actor, db, record: (note) => record(actor, query, note) },
      parseInput(query.input, input),
    );
  }

  async function run<Input, Output>(
    actor: Actor,
    operation: Operation<Input, Output>,
    given: object,
    { complete, review }: Safeguards,
  ): Promise<Output> {
    checkRole(actor, operation);
    if ('read' in operation) {
      await audit.flush();
      return read(actor, services.db, operation, given);
    }
    // Input that is whole already is parsed before the change's turn, so that it holds nobody up.
    const parsed = complete ? undefined : parseInput(operation.input, given);
    return inChange(services.db, async (tx) => {
      await confirm(tx, actor);
      const rest = await complete?.(async (query, asked = {}) => {
        checkRole(actor, query);
        return read(actor, tx, query, asked);
      });
      const input = parsed ?? parseInput(operation.input, { ...rest, ...given });
      // A timed rule may have ended since the last change. Its site's sign-ins must go before this one opens it again.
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
    run: (actor, operation, input = {}, safeguards = {}) =>
      run(actor, operation, input, safeguards).catch(async (error: unknown) => {
        const refusal = refusalOf(actor, operation, input, error);
        if (refusal) await record(actor, operation, refusal);
        throw error;
      }),
  };
}

function checkRole(actor: Actor, { who }: Pick<Operation, 'who'>): void {
  if (who === 'admin' && !isAdmin(actor)) throw new ReacherError('forbidden', 'Only an admin can do this');
}

/** A change waits its turn, and the one before it may have taken its actor's rights. */
async function confirm(tx: Db, { member }: Actor): Promise<void> {
  if (!member) return;
  const now = await memberById(tx, member.id);
  if (now?.role !== member.role || now.status === 'disabled') {
    throw new ReacherError('forbidden', 'Your account changed just now');
  }
}
