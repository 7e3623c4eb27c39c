import { ReacherError } from '../../core/errors.js';
import type { Place, YamlDocument } from '../../core/formats/yaml.js';
import type { Applied, Difference } from '../../core/team-file.js';
import type { AuditNote, Change, Context } from '../operation.js';

/** One pass over a file, and what it has done so far. */
export interface Pass extends Applied {
  context: Context;
  steps: AuditNote[];
  /** Runs an operation, and keeps its audit row. */
  perform<Input, Output>(operation: Change<Input, Output>, input: NoInfer<Input>): Promise<Output>;
  report(action: Difference['action'], kind: Difference['kind'], name: string, details?: string[]): void;
  /** Gives a failure of `work` the line of `place`. */
  at(place: Place, work: () => Promise<void>): Promise<void>;
  /** Does `work` for each entry of a section, under its line. */
  each<T>(section: string, entries: readonly T[] | undefined, work: (entry: T) => Promise<void>): Promise<void>;
  /** Deals with something that the file lacks. It goes only when pruning, and is no concern of a file without its section. */
  extra(kind: Difference['kind'], name: string, hasSection: unknown, remove: () => Promise<unknown>): Promise<void>;
}

export function startPass(context: Context, document: YamlDocument, prune: boolean): Pass {
  const pass: Pass = {
    context,
    steps: [],
    differences: [],
    invites: [],
    async perform(operation, input) {
      const { result, ...note } = await operation.change(context, input);
      pass.steps.push({ action: operation.name, ...note });
      return result;
    },
    report(action, kind, name, details = []) {
      pass.differences.push({ action, kind, name, details });
    },
    at: (place, work) =>
      work().catch((error: unknown) => {
        if (!(error instanceof ReacherError)) throw error;
        throw new ReacherError(error.code, `line ${document.lineOf(place)}: ${error.message}`, { hint: error.hint });
      }),
    async each(section, entries = [], work) {
      for (const [index, entry] of entries.entries()) await pass.at([section, index], () => work(entry));
    },
    async extra(kind, name, hasSection, remove) {
      if (!hasSection) return;
      if (!prune) return pass.report('keep', kind, name);
      await pass.at([kind === 'credential' ? 'connections' : `${kind}s`], async () => {
        await remove();
      });
      pass.report('remove', kind, name);
    },
  };
  return pass;
}
