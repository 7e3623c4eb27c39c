import { z } from 'zod';
import type { Call } from '../core/call.js';
import { ReacherError } from '../core/errors.js';
import { stringifyJson } from '../core/json.js';
import type { Vault } from '../core/services.js';
import type { Arguments, Picture, Result, Tool } from '../core/tool.js';
import type { Db } from '../store/db.js';

/** The parameters that the pipeline adds to every tool. */
export const viewSchema = z.object({
  max_chars: z.int().min(500).max(120_000).default(24_000),
  cursor: z.string().max(200).optional(),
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
}

export function createShaper(_: { db: Db; vault: Vault }): Shaper {
  return {
    async fit({ image, ...fields }, { view = viewSchema.parse({}) }) {
      let text = stringifyJson(fields);
      const whole = text;
      for (let chars = view.max_chars; text.length > view.max_chars; chars = Math.floor(chars * 0.9)) {
        text = stringifyJson({ success: fields.success, truncated: true, start: whole.slice(0, chars) });
      }
      return { success: fields.success, text, image };
    },
    async resume() {
      throw new ReacherError('cursor_expired', 'Nothing is kept under this cursor');
    },
  };
}
