import { isObject, type JsonObject, parseJson } from '../../core/formats/json.js';
import type { Lens } from '../../core/payload.js';
import { pick } from './pick.js';

export interface Body {
  /** `json` is compact and known to parse. */
  kind: 'json' | 'html' | 'markdown' | 'text';
  text: string;
}

/** A whole result, scrubbed and with nothing left to decode. It is text, so it is cheap to store or to hand a thread. */
export interface Source {
  success: boolean;
  /** The other fields, as a JSON object. */
  fields: string;
  body?: Body;
  streams: readonly string[];
  /** The first page's `max_chars`, which settled where the middle of each stream lies. */
  firstBudget: number;
}

export interface View {
  fields: JsonObject;
  /** The whole body, where `pick` applies to it. */
  pickable?: unknown;
  /** Whether a path found nothing. */
  missed?: boolean;
  /** Puts a page's body in the format that was asked for. */
  present(page: JsonObject): JsonObject;
}

const asItIs = (page: JsonObject): JsonObject => page;

/** The result as a lens shows it. A failure is never picked from. */
export async function viewOf(
  { success, fields: text, body }: Source,
  { pick: paths = [], format }: Lens,
): Promise<View> {
  const parsed = parseJson(text);
  const fields = isObject(parsed) ? parsed : {};
  if (!body) return { fields, present: asItIs };

  const whole = body.kind === 'json' ? parseJson(body.text) : body.text;
  const picks = success && paths.length > 0;
  if (!Array.isArray(whole) && !isObject(whole)) {
    const note = picks &&
      whole !== '' && { note: 'pick was not applied: the body was not read as a JSON object or list' };
    return { fields: { ...fields, ...note, body: whole }, present: asItIs };
  }

  const { value, unmatched } = picks ? pick(whole, paths) : { value: whole, unmatched: [] };
  const missed = unmatched.length > 0;
  return {
    fields: { ...fields, body: value, ...(missed && { unmatched }) },
    pickable: success ? whole : undefined,
    missed,
    present: format === 'yaml' ? (await import('./yaml.js')).withYamlBody : asItIs,
  };
}
