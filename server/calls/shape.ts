import { type Budget, type Holding, nextRound } from '../core/budget.js';
import type { Call } from '../core/call.js';
import { stringifyJson } from '../core/formats/json.js';
import { type Lens, looksInside, type Picture } from '../core/payload.js';
import type { Log, Vault } from '../core/services.js';
import type { Result, Tool } from '../core/tool.js';
import type { Db } from '../store/engine/db.js';
import { failureOf } from './failure.js';
import { isFileId, type KeptFiles, savedFileOf } from './kept/files.js';
import { pictureIn } from './kept/picture.js';
import { scrubHead } from './kept/scrub-pieces.js';
import { scrubJson } from './scrub.js';
import { newResultId, readCursor } from './shape/cursor.js';
import { adding } from './shape/fields.js';
import { createKept } from './shape/kept-results.js';
import type { Outside } from './shape/outside.js';
import { type Done, runTask, type Task } from './shape/task.js';
import { DEFAULT_CHARS } from './shape/view.js';
import { charsIn, INLINE, LIGHT, TINY, weightOf } from './shape/weight.js';
import { createWorkers } from './shape/workers.js';

/** Shaping may use this much of the time between a call's deadline and its 50 s. */
const OVERTIME_MS = 1_200;
/** A task in the server holds its text, and what that parses to, while it waits for the store. */
const HELD_PER_WEIGHT = 4;
/** A task that has a worker must not wait for memory, since those who hold that may be waiting for the worker. */
const NEVER_WAITS: Holding = { reserve: () => undefined, release() {}, holds() {} };

/** A result as it goes to the client. */
export interface Shaped extends Done {
  image?: Picture;
}

/** What was asked, as far as it was understood: a refused or invalid call is shaped too. */
export interface Asked {
  tool?: Tool;
  lens?: Lens;
  maxChars?: number;
}

export interface Shaper {
  /** Fits a scrubbed result into the size budget. It does not fail. */
  fit(result: Result, asked: Asked, call: Call): Promise<Shaped>;
  /** Reads on in a kept result, or reads a file, without running anything. */
  resume(cursor: string, asked: Required<Asked>, call: Call): Promise<Shaped>;
  close(): Promise<void>;
}

interface Dependencies {
  db: Db;
  vault: Vault;
  files: KeptFiles;
  budget: Budget;
  log: Log;
}

export function createShaper({ db, vault, files, budget, log }: Dependencies): Shaper {
  const workers = createWorkers(budget);
  const kept = createKept(db, vault, log);

  function run(
    task: Task,
    tool: string,
    call: Call,
    read?: { chunk: Outside['chunk']; chars?: number },
  ): Promise<Done> {
    const { redacted } = call;
    const outside = (): Outside => {
      call.redacted = redacted;
      return {
        ...kept.keeper({ call, tool, id: task.id, lens: task.lens }),
        scrubHead: async (window, isLast) => scrubHead(call, window, isLast),
        scrubJson: async (json) => scrubJson(json, call),
        holdsSecret: async (text) => call.holdsSecret(text),
        redacted: async () => call.redacted,
        chunk: read?.chunk ?? (() => Promise.reject(new Error('Nothing kept is being read'))),
        save: (label, bytes) => files.save({ ...call, memory: NEVER_WAITS }, label, bytes),
      };
    };
    const weight = weightOf(task, read?.chars);
    if (weight <= INLINE) {
      call.memory.holds(weight * HELD_PER_WEIGHT);
      return weight <= TINY ? runTask(task, outside()) : nextRound().then(() => runTask(task, outside()));
    }
    // A character may take two bytes.
    if ('fresh' in task.input) call.memory.holds(2 * charsIn(task.input.fields));
    const signal = AbortSignal.timeout(Math.max(call.deadline - Date.now(), 0) + OVERTIME_MS);
    return workers.run(task, { member: call.access.member.id, signal, outside, isLight: weight <= LIGHT });
  }

  /** `file` is read as the body, in place of a payload. */
  async function shape(result: Result, asked: Asked, call: Call, file?: string): Promise<Shaped> {
    const { success, image, payload, saved, ...rest } = result;
    const { tool, lens = {}, maxChars = DEFAULT_CHARS } = asked;
    const found = file ? await files.find(call.access.member.id, file) : undefined;
    const picture = found && !looksInside(lens) && !lens.save && (await pictureIn(found, call.memory));
    if (picture) return shape({ ...result, saved: savedFileOf(found.head), image: picture }, asked, call);
    const origin = found ? { saved: savedFileOf(found.head), label: found.head } : payload && { payload };
    const fresh = {
      success,
      streams: tool?.streams ?? [],
      searched: tool?.searched,
      alike: tool?.alike,
      firstBudget: maxChars,
    };
    const input = { fresh, fields: adding(rest, { ...saved }), origin };
    const task = { input, lens, maxChars, id: newResultId(), from: [] };
    return { ...(await run(task, tool?.name ?? '', call, found)), image };
  }

  return {
    fit(result, asked, call) {
      const file = looksInside(asked.lens ?? {}) ? result.saved?.file : undefined;
      return shape(result, asked, call, file).catch((error: unknown) => {
        // The work was done, and a caller who took this for its failure might repeat a write.
        const outcome = `The call itself ${result.success ? 'succeeded' : 'failed'}; only its result cannot be shown.`;
        const { status, saved } = result;
        const failure = { file: saved?.file, ...failureOf(error, call, log).result, status, note: outcome };
        return { success: false, text: stringifyJson(failure) };
      });
    },

    async resume(cursor, asked, call) {
      const { tool, lens, maxChars } = asked;
      const file = cursor.toLowerCase();
      if (tool.searched && isFileId(file)) return shape({ success: true }, asked, call, file);
      const { id, from } = readCursor(cursor, lens);
      const found = await kept.find({ call, tool: tool.name, id, lens }, from.length > 0);
      const task = { input: found.input, lens, maxChars, id, from };
      // A task that waits for a worker has read nothing yet.
      if (weightOf(task, found.chars) <= INLINE) await call.memory.reserve(INLINE * HELD_PER_WEIGHT);
      return run(task, tool.name, call, found);
    },

    close: workers.close,
  };
}
