import { z } from 'zod';
import type { Call } from '../core/call.js';
import { loggable, ReacherError } from '../core/errors.js';
import { stringifyJson } from '../core/formats/json.js';
import type { Lens, Picture } from '../core/payload.js';
import type { Log, Vault } from '../core/services.js';
import type { Arguments, Result, Tool } from '../core/tool.js';
import type { Db } from '../store/engine/db.js';
import { failureOf } from './failure.js';
import { newResultId, readCursor } from './shape/cursor.js';
import { createKept } from './shape/kept.js';
import { type RunStep, readPayload } from './shape/payload.js';
import type { Page, PageRequest } from './shape/render.js';
import type { Source } from './shape/source.js';
import { steps } from './shape/steps.js';
import { createWorkers } from './shape/workers.js';

const DEFAULT_CHARS = 24_000;
/** Up to this weight a step takes a few milliseconds, and runs on the main thread. */
const LIGHT = 256_000;
/** Shaping may use this much of the time between a call's deadline and its 50 s. */
const OVERTIME_MS = 1_200;
const RESTARTED = 'Read from the top: to read on, repeat the pick and format that gave the cursor';

/** The parameters that the pipeline adds to every tool. */
export const viewSchema = z.object({
  max_chars: z.int().min(500).max(120_000).default(DEFAULT_CHARS),
  cursor: z.string().trim().max(2_000).optional().describe('From a truncated result'),
});
export type View = z.infer<typeof viewSchema>;

/** A result as it goes to the client. */
export interface Shaped {
  success: boolean;
  text: string;
  image?: Picture;
}

/** What was asked, as far as it was understood: a refused or invalid call is shaped too. */
export interface Asked {
  tool?: Tool;
  args?: Arguments;
  view?: View;
}

export interface Shaper {
  /** Fits a scrubbed result into the size budget. It does not fail. */
  fit(result: Result, asked: Asked, call: Call): Promise<Shaped>;
  /** Reads on in a kept result, without running anything. */
  resume(cursor: string, asked: Required<Asked>, call: Call): Promise<Shaped>;
  close(): Promise<void>;
}

export function createShaper({ db, vault, log }: { db: Db; vault: Vault; log: Log }): Shaper {
  const workers = createWorkers();
  const kept = createKept(db, vault);

  function runner({ access, deadline }: Call): RunStep {
    return async (name, input, weight) => {
      if (weight <= LIGHT) return steps[name](input);
      const signal = AbortSignal.timeout(Math.max(deadline - Date.now(), 0) + OVERTIME_MS);
      return workers.run(name, input, access.member.id, signal);
    };
  }

  function page(source: Source, lens: Lens, at: Omit<PageRequest, 'source' | 'lens'>, call: Call): Promise<Page> {
    const chars = source.fields.length + (source.body?.text.length ?? 0);
    const yamlWeight = lens.format === 'yaml' ? Math.min(chars, at.maxChars) * 30 : 0;
    return runner(call)('page', { source, lens, ...at }, chars * (1 + (lens.pick?.length ?? 0) / 4) + yamlWeight);
  }

  async function shape(
    { success, image, payload, ...rest }: Result,
    { tool, args, view }: Asked,
    call: Call,
  ): Promise<Shaped> {
    const maxChars = view?.max_chars ?? DEFAULT_CHARS;
    const lens = (args && tool?.lens?.(args)) ?? {};
    const read = payload && (await readPayload(payload, lens, call, runner(call)));
    const fields = stringifyJson({
      redacted: call.redacted || undefined,
      ...rest,
      ...(read?.encoding && { encoding: read.encoding }),
    });
    const source = { success, fields, body: read?.body, streams: tool?.streams ?? [], firstBudget: maxChars };
    const whole = wholeText(source, lens, maxChars);
    if (whole) return { success, text: whole, image };

    const id = newResultId();
    const { text, truncated } = await page(source, lens, { maxChars, from: [], id }, call);
    try {
      if (truncated) await kept.put({ id, member: call.access.member.id, tool: tool?.name ?? '' }, source);
      return { success, text, image };
    } catch (error) {
      log.error({ call: call.id, error: loggable(error) }, 'a result could not be kept');
      return { success, text: (await page(source, lens, { maxChars, from: [] }, call)).text, image };
    }
  }

  return {
    fit: (result, asked, call) =>
      shape(result, asked, call).catch((error: unknown) => {
        // The work was done, and a caller who took this for its failure might repeat a write.
        const outcome = `The call itself ${result.success ? 'succeeded' : 'failed'}; only its result cannot be shown.`;
        const failure = { ...failureOf(error, call, log).result, status: result.status, note: outcome };
        return { success: false, text: stringifyJson(failure) };
      }),

    async resume(cursor, { tool, args, view }, call) {
      const lens = tool.lens?.(args) ?? {};
      const { id, from } = readCursor(cursor, lens);
      const source = await kept.get({ id, member: call.access.member.id, tool: tool.name });
      // Converting may uncover a secret, and only the call that used it could scrub it.
      if (source.body?.kind === 'html' && lens.format === 'markdown') {
        throw new ReacherError('invalid_input', 'A reply that was kept as HTML cannot become Markdown', {
          hint: 'Repeat the call without cursor.',
        });
      }
      const note = from.length === 0 && !lens.pick?.length ? RESTARTED : undefined;
      const { text } = await page(source, lens, { maxChars: view.max_chars, from, id, note }, call);
      return { success: source.success, text };
    },

    close: workers.close,
  };
}

/** The usual case: the result fits as it is, so its pieces are joined without being parsed again. */
function wholeText({ success, fields, body }: Source, { pick, format }: Lens, maxChars: number): string | undefined {
  if (fields.length + (body?.text.length ?? 0) > maxChars) return undefined;
  if (body && (pick?.length || format === 'yaml')) return undefined;
  const shown = body ? `,"body":${body.kind === 'json' ? body.text : JSON.stringify(body.text)}` : '';
  const text = `{"success":${success}${fields === '{}' ? '' : `,${fields.slice(1, -1)}`}${shown}}`;
  return text.length <= maxChars ? text : undefined;
}
