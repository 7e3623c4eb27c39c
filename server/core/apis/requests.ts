import { z } from 'zod';
import { ReacherError } from '../errors.js';
import { line, parsedBy } from '../input.js';

const MAX_LISTED = 100;
const LISTED = /^(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\s+(.+)$/i;

/** A path on a connection, or a glob of paths. A placeholder such as `{id}` or `:id` stands for one segment. */
function parsePath(typed: string): string {
  if (/[\s?#,]|:\/\//.test(typed)) {
    throw new ReacherError('invalid_input', `"${typed}" must be one path, without origin, query or spaces`);
  }
  return typed.replace(/^(?!\/)/, '/').replace(/(?<=\/)(?:\{[^{}/]*\}|:\w+(?=\/|$))/g, '*');
}

function parseListed(typed: string): string {
  const [, method, path] = LISTED.exec(typed) ?? [];
  if (method && path) return `${method.toUpperCase()} ${parsePath(path)}`;
  throw new ReacherError('invalid_input', `"${typed}" must be one method and one path, such as POST /api/search`);
}

export const apiPathSchema = line(500).transform(parsedBy(parsePath)).pipe(z.string());

/** Requests as `METHOD /path/glob`. One alone needs no list round it. */
export const requestListSchema = z.preprocess(
  (input) => (typeof input === 'string' ? [input] : input),
  z.array(line(500).transform(parsedBy(parseListed)).pipe(z.string())).max(MAX_LISTED),
);
