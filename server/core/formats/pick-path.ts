import { z } from 'zod';
import { ReacherError } from '../errors.js';
import { parsedBy } from '../input.js';

const MAX_PATHS = 100;
const MAX_PATH_CHARS = 500;
const MAX_LIST_CHARS = 10_000;
const MAX_STEPS = 32;

/** A key, an index, or every item of a list and every key of an object. */
export type Step = string | number | typeof EACH;
export const EACH = null;

const STEP = /\.?\[\s*(?:(?:(-?\d+)|("(?:[^"\\]|\\.)*")|'([^']*)'|\*)\s*)?\]|(?:^|\.)([^.[\]]+)/y;

/** Reads `user.login`, `labels[].name`, `items[0].id`, `paths.*.get` and `["a.b"]`, also as jq and JSONPath spell them. */
export function parsePath(path: string): Step[] {
  const text = path.replace(/^\$(?=[.[])/, '');
  const pattern = new RegExp(STEP);
  const steps: Step[] = [];
  do {
    const match = pattern.exec(text);
    if (!match) throw notAPath(path);
    const [, index, doubleQuoted, singleQuoted, bare] = match;
    if (doubleQuoted) steps.push(unquote(doubleQuoted, path));
    else if (bare === '*') steps.push(EACH);
    else steps.push(index ? Number(index) : (singleQuoted ?? bare ?? EACH));
  } while (pattern.lastIndex < text.length);
  if (steps.length > MAX_STEPS) throw new ReacherError('invalid_input', `a path has at most ${MAX_STEPS} steps`);
  return steps;
}

/** `path` and one more step, spelled so that `parsePath` reads it back. */
export function extendPath(path: string, step: Step): string {
  if (typeof step !== 'string') return `${path}[${step ?? ''}]`;
  if (!/^[^.[\]\s,]+$/.test(step) || step === '$' || step === '*') return `${path}[${JSON.stringify(step)}]`;
  return path ? `${path}.${step}` : step;
}

function unquote(quoted: string, path: string): string {
  try {
    return JSON.parse(quoted);
  } catch {
    throw notAPath(path);
  }
}

function notAPath(path: string): ReacherError {
  return new ReacherError('invalid_input', `"${path}" is not a path such as user.login, labels[].name or items[0].id`);
}

const pathSchema = z
  .string()
  .trim()
  .max(MAX_PATH_CHARS)
  .transform(parsedBy((path: string) => parsePath(path) && path))
  .pipe(z.string());

/** A comma parts paths, except in a quoted key. */
const BETWEEN_COMMAS = /(?:\["(?:[^"\\]|\\.)*"\]|\['[^']*'\]|[^,])+/g;

/** Stops one past the limit, so that a flood is refused before any of it is parsed. */
function listPaths(input: unknown): unknown {
  const items = typeof input === 'string' ? [input] : input;
  if (!Array.isArray(items)) return input;
  const split = (text: string): string[] => (text.match(BETWEEN_COMMAS) ?? []).filter((path) => path.trim());
  return items
    .slice(0, MAX_PATHS + 1)
    .flatMap((item) =>
      typeof item === 'string' && item.includes(',') && item.length <= MAX_LIST_CHARS ? split(item) : [item],
    )
    .slice(0, MAX_PATHS + 1);
}

/** A list of paths, or one string of them with commas between. */
export const pickSchema = z.preprocess(listPaths, z.array(pathSchema).max(MAX_PATHS));
