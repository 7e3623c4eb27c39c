import type { AuditEntry } from '../core/audit.js';
import { ReacherError } from '../core/errors.js';
import { parseInput } from '../core/input.js';
import { type Actor, isAdmin } from '../core/member.js';
import type { AuditWriter } from '../store/audit-writer.js';
import { inChange } from '../store/revision.js';
import type { Context, Note, Operation } from './operation.js';

/** The one way to administer: the console, the API and so the CLI all come through here. */
export interface Team {
  run<Input, Output>(actor: Actor, operation: Operation<Input, Output>, input?: unknown): Promise<Output>;
}

export function createTeam({ audit, ...services }: Omit<Context, 'actor'> & { audit: AuditWriter }): Team {
  return {
    async run(actor, operation, rawInput = {}) {
      const entryOf = (note: Note): AuditEntry => ({
        kind: 'admin',
        action: operation.name,
        member: actor.member?.email,
        client: actor.via === 'local' ? 'local CLI' : actor.via,
        outcome: 'ok',
        ...note,
      });
      if (operation.who === 'admin' && !isAdmin(actor)) {
        if ('change' in operation) await audit.append(entryOf({ outcome: 'refused' }));
        throw new ReacherError('forbidden', 'Only an admin can do this');
      }
      const input = parseInput(operation.input, rawInput);

      if ('read' in operation) {
        await audit.flush();
        return operation.read({ ...services, actor, record: (note) => audit.append(entryOf(note)) }, input);
      }
      return inChange(services.db, async (tx) => {
        const { result, ...note } = await operation.change({ ...services, actor, db: tx }, input);
        await audit.appendIn(tx, entryOf(note));
        return result;
      });
    },
  };
}
