import { isObject, type JsonObject, parseJson, stringifyJson } from '../../core/formats/json.js';
import { type Lens, searches } from '../../core/payload.js';
import type { Tool } from '../../core/tool.js';
import { groupAlike } from './alike.js';
import { compress, expand } from './compression.js';
import { adding } from './fields.js';
import { isOpenApi } from './find/openapi.js';
import { searchBody, searchFields } from './find/search.js';
import { boundary } from './measure.js';
import { pick } from './pick.js';

export interface Body {
  /** `json` is compact and known to parse. */
  kind: 'json' | 'html' | 'markdown' | 'text';
  text: string;
}

/** A whole result, scrubbed and with nothing left to decode. It is text, so it is cheap to store or to hand on. */
export interface Source {
  success: boolean;
  /** The other fields, as a JSON object. */
  fields: string;
  body?: Body;
  /** Whether the body says why the call failed, and so is never picked from or searched. */
  isComplaint?: boolean;
  streams: readonly string[];
  /** The fields that `find` and `tail` look in when there is no body. Absent for a tool without those parameters. */
  searched?: readonly string[];
  alike?: Tool['alike'];
  /** The first page's `max_chars`, which settled where the middle of each stream lies. */
  firstBudget: number;
  /** The archive's entry that this is, as it was asked for. */
  entry?: string;
  /** The fingerprint of the search that this is the result of, if what was searched could not be kept. */
  onlyFor?: string;
}

export interface View {
  fields: JsonObject;
  /** The whole body, where `pick` applies to it. */
  pickable?: unknown;
  /** Whether a path found nothing. */
  missed?: boolean;
  /** The cheapest way to get at what is wanted, should it not fit. */
  advice?: string;
}

/** A source is compressed this much at a time, so that it is never copied whole. */
const BLOCK_CHARS = 512 * 1024;

const TEXT_ADVICE = 'Rather than page, pass cursor with find (and context), or tail.';
const JSON_ADVICE = 'Rather than page, pass cursor with pick or find.';
const OPENAPI_ADVICE =
  'This is an OpenAPI document: pass cursor with find, such as "create issue", for its operations.';

/** The result as a lens shows it. */
export async function viewOf(source: Source, lens: Lens): Promise<View> {
  const { success, body, searched } = source;
  const parsed = parseJson(source.fields);
  const fields = isObject(parsed) ? parsed : {};
  const narrows = searches(lens) && !source.onlyFor;
  if (!body) {
    if (!narrows) return { fields: fitted(fields, source), advice: searched?.length ? TEXT_ADVICE : undefined };
    const note = success ? 'find and tail were not applied: this result has no text' : undefined;
    return { fields: fitted(searchFields(fields, searched ?? [], lens) ?? adding(fields, { note }), source) };
  }

  const whole = body.kind === 'json' ? parseJson(body.text) : body.text;
  if (source.isComplaint) return { fields: { ...fields, body: whole } };
  const { body: found, ...facts } = narrows ? await searchBody(whole, lens) : { body: whole };
  const shown = adding(fields, facts);
  const paths = lens.pick ?? [];
  if (!Array.isArray(found) && !isObject(found)) {
    const note =
      paths.length > 0 && whole !== '' && 'pick was not applied: the body was not read as a JSON object or list';
    const advice = searches(lens) || fields.encoding ? undefined : TEXT_ADVICE;
    return { fields: { ...adding(shown, { note: note || undefined }), body: found }, advice };
  }

  const { value, unmatched } = paths.length > 0 ? pick(found, paths) : { value: found, unmatched: [] };
  const missed = unmatched.length > 0;
  return {
    fields: { ...shown, body: value, ...(missed && { unmatched }) },
    pickable: found,
    missed,
    advice: isOpenApi(value) ? OPENAPI_ADVICE : paths.length > 0 ? undefined : JSON_ADVICE,
  };
}

/** Grouping loses nothing, so it comes before any cut. */
function fitted(fields: JsonObject, { success, alike, firstBudget }: Source): JsonObject {
  return alike && stringifyJson({ success, ...fields }).length > firstBudget ? groupAlike(fields, alike) : fields;
}

/** JSON, which has no line end, and then the body as it is, since escaping a large one is slow. */
export function* pack({ body, ...rest }: Source): Generator<Buffer> {
  const texts = [`${JSON.stringify({ ...rest, kind: body?.kind })}\n`, body?.text ?? ''];
  for (const text of charsOf({ body, ...rest }) < BLOCK_CHARS ? [texts.join('')] : texts) {
    for (let at = 0, end = 0; at < text.length; at = end) {
      end = boundary(text, at + BLOCK_CHARS);
      yield compress(text.slice(at, end));
    }
  }
}

export async function unpack(blocks: number, block: (position: number) => Promise<Uint8Array>): Promise<Source> {
  const texts: string[] = [];
  while (texts.length < blocks) texts.push(expand(await block(texts.length)));
  const whole = texts.join('');
  const end = whole.indexOf('\n');
  // The seal vouches for the shape.
  const { kind, ...rest } = JSON.parse(whole.slice(0, end));
  return { ...rest, body: kind && { kind, text: whole.slice(end + 1) } };
}

export function charsOf({ fields, body }: Source): number {
  return fields.length + (body?.text.length ?? 0);
}
