import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { line, parsedBy } from '../../core/input.js';

/** One line, as `parse` reads it. */
export function lineAs(parse: (text: string) => string): z.ZodType<string> {
  return line(255).transform(parsedBy(parse)).pipe(z.string());
}

// Each of these ends up in a path or after a search qualifier, so none lets a space, colon or quote through.

export function parseRepo(text: string): string {
  const path = /^(?:https?:\/\/[^/]+\/|github\.com\/|git@[^:]+:)([^/]+\/[^/?#]+)/i.exec(text)?.[1] ?? text;
  const repo = path.replace(/ *\/ */g, '/').replace(/(?:\.git)?\/?$/i, '');
  return matching(/^(?:\w[\w-]*\/)?[\w.-]+$/, repo, 'expected owner/name');
}

export function parseOrg(text: string): string {
  return matching(/^\w[\w-]*$/, text.replace(/^@/, ''), "expected an organization's or user's login");
}

export function parseAuthor(text: string): string {
  if (text.toLowerCase() === '@me') return '@me';
  const author = /^(?:(?:app\/)?\w[\w-]*(?:\[bot\])?|[\w.+-]+@[\w.-]+)$/i;
  return matching(author, text.replace(/^@/, ''), 'expected a GitHub login, or for commits an email address');
}

export function parseGistId(text: string): string {
  const id = /^https?:\/\/[^?#]+\/([\da-f]{20,32})\/?(?:#.*)?$/i.exec(text)?.[1] ?? text;
  // `/gists/public` and `/gists/starred` are lists.
  return matching(/^(?!public$|starred$)[\w-]{1,64}$/, id.toLowerCase(), "expected a note's id, as list gives it");
}

function matching(pattern: RegExp, text: string, expected: string): string {
  if (!pattern.test(text)) throw new ReacherError('invalid_input', expected);
  return text;
}
