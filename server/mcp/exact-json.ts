import { ReacherError } from '../core/errors.js';
import { Digits, isObject, parseJson } from '../core/formats/json.js';

/** Parses a JSON-RPC message or batch. The numbers in a tool's arguments keep every digit, to be sent on as written. */
export function parseExactly(text: string): unknown {
  try {
    return withPlainNumbers(parseJson(text));
  } catch (error) {
    // Arguments that nest this deep are refused, and recorded, by the pipeline.
    if (error instanceof ReacherError) return JSON.parse(text);
    throw error;
  }
}

/** The SDKs read the rest of a message, and know only JavaScript's numbers. */
function withPlainNumbers(value: unknown): unknown {
  if (value instanceof Digits) return Number(value.text);
  if (Array.isArray(value)) return value.map(withPlainNumbers);
  if (!isObject(value)) return value;
  for (const key of Object.keys(value)) if (key !== 'arguments') value[key] = withPlainNumbers(value[key]);
  return value;
}
