import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { Digits, isObject, nestsDeeperThan, parseJson } from '../core/formats/json.js';
import { parseInput } from '../core/input.js';
import type { Arguments, Tool } from '../core/tool.js';
import { type ViewArguments, viewSchemaOf } from './shape/view.js';

const MAX_DEPTH = 64;

/** These keywords are checked on every call and explained on a failure. Listing them would cost every conversation. */
const UNLISTED = new Set([
  'minLength',
  'maxLength',
  'pattern',
  'format',
  'minItems',
  'maxItems',
  'propertyNames',
  'exclusiveMinimum',
]);

const propertySchema = z.record(z.string(), z.json());
const propertiesSchema = z.record(z.string(), propertySchema);
type Property = z.infer<typeof propertySchema>;

export interface ToolParameters {
  /** JSON Schema 2020-12 of the tool's parameters and the pipeline's. */
  jsonSchema: { type: 'object'; properties: z.infer<typeof propertiesSchema>; required?: string[] };
  parse(input: Arguments): { args: Arguments; view: ViewArguments };
}

/** Built once for each tool. */
export function parametersOf(tool: Tool): ToolParameters {
  const viewSchema = viewSchemaOf(tool);
  const { properties = {}, required } = z.toJSONSchema(tool.schema.extend(viewSchema.shape), {
    io: 'output',
    unrepresentable: 'any',
  });
  const described = new Map(Object.entries(propertiesSchema.parse(properties)));
  // Reading on runs nothing, so a cursor needs no other argument.
  const readingOn = tool.schema.partial();

  function tidy(input: Arguments): Arguments {
    const tidied: Arguments = {};
    for (const [typed, value] of Object.entries(input)) {
      const name = typed.trim().toLowerCase();
      const property = described.get(name);
      if (!property || name in tidied) {
        const what = property ? 'Repeated' : 'Unknown';
        throw new ReacherError('invalid_input', `${what} parameter "${typed.slice(0, 100)}"`, {
          hint: `${tool.name} takes: ${[...described.keys()].join(', ')}.`,
        });
      }
      const given = fromNumber(value, property);
      const meant = typeof given === 'string' ? fromString(given, property) : given;
      if (meant !== null) tidied[name] = meant;
    }
    return tidied;
  }

  return {
    jsonSchema: {
      type: 'object',
      properties: Object.fromEntries([...described].map(([name, property]) => [name, compact(property)])),
      required: required?.filter((name) => described.get(name)?.default === undefined),
    },
    parse(input) {
      const tidied = tidy(input);
      if (nestsDeeperThan(tidied, MAX_DEPTH)) {
        throw new ReacherError('invalid_input', `The arguments nest more than ${MAX_DEPTH} levels deep`);
      }
      const view = parseInput(viewSchema, tidied);
      return { args: parseInput(view.cursor ? readingOn : tool.schema, tidied), view };
    },
  };
}

/** A parameter's schema without what tells a model nothing. */
function compact(property: Property): Property {
  const isObvious = (keyword: string, value: unknown): boolean =>
    Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER || (keyword === 'minimum' && (value === 0 || value === 1));
  const listed = Object.entries(property).filter(
    ([keyword, value]) => !UNLISTED.has(keyword) && !isObvious(keyword, value),
  );
  const nests = (keyword: string): boolean => keyword === 'items' || keyword === 'additionalProperties';
  return Object.fromEntries(
    listed.map(([keyword, value]) => [keyword, nests(keyword) && isObject(value) ? compact(value) : value]),
  );
}

/** An id or a title of digits may come as a number, and a count as `10.0`. */
function fromNumber(value: unknown, { type }: Property): unknown {
  if (type === 'string') return value instanceof Digits || Number.isSafeInteger(value) ? String(value) : value;
  return type && value instanceof Digits ? Number(value.text) : value;
}

/** Models often send a number, boolean, array or object as a string, and an empty string for "none". */
function fromString(value: string, { type, enum: choices }: Property): unknown {
  const isText = type === undefined || [type].flat().includes('string');
  if ((choices || !isText) && value.trim() === '') return null;
  if (isText) return value;
  try {
    const parsed = parseJson(type === 'boolean' ? value.toLowerCase() : value);
    if (parsed instanceof Digits) return Number(parsed.text);
    // JSON.stringify spells out as a string each number that would otherwise lose digits.
    return JSON.parse(JSON.stringify(parsed));
  } catch {
    return value;
  }
}
