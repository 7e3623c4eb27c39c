// What a worker and the server ask of each other. Bulk crosses a piece at a time, so the server never holds a copy of it.
import type { FileLabel, SavedFile } from '../../../core/ports/files.js';
import type { Index } from '../excerpt.js';
import type { Outside } from '../outside.js';
import type { Done, Task } from '../task.js';

/** A worker's process ends with this code when it fails for any reason but memory. */
export const CRASHED = 70;

export interface OfWorker {
  /** The parts of a payload are left out of the task, and only their sizes are given. */
  run(task: Task, partSizes: number[]): Promise<Done>;
  /** The next piece of what is being kept or saved, until there is none. */
  piece(): Promise<Uint8Array | undefined>;
}

/** The last three take their bytes from `piece`. */
export interface OfServer extends Omit<Outside, 'keepSource' | 'keepIndex' | 'save'> {
  /** A chunk of one part of the payload. */
  part(index: number, from: number): Promise<Uint8Array>;
  keepSource(chars: number): Promise<boolean>;
  keepIndex(index: Index): Promise<boolean>;
  save(label: FileLabel): Promise<SavedFile>;
}

export function partsOf({ input }: Task): Buffer[] {
  return 'fresh' in input && input.origin && 'payload' in input.origin ? input.origin.payload.parts : [];
}

export function withParts(task: Task, parts: Buffer[]): Task {
  const { input } = task;
  if (!('fresh' in input && input.origin && 'payload' in input.origin)) return task;
  return { ...task, input: { ...input, origin: { payload: { ...input.origin.payload, parts } } } };
}
