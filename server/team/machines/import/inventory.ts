import { ReacherError } from '../../../core/errors.js';

export const MAX_HOSTS = 2_000;

/** Files that the main one draws in: by an `Include`'s pattern, or as `group_vars/NAME` and `host_vars/NAME`. */
export type Related = ReadonlyMap<string, readonly { name: string; text: string }[]>;

/** A host as a file describes it. A field that the file does not give is undefined. */
export interface Described {
  name: string;
  address: string;
  port?: string;
  login?: string;
  os?: 'posix' | 'windows';
  tags?: string[];
  /** As ProxyJump is written. */
  jump?: string;
  /** Why Reacher cannot take it. */
  problem?: string;
}

/** Something in a file that is not imported. */
export interface Omission {
  what: string;
  why: string;
}

export interface Inventory {
  hosts: Described[];
  /** What the file makes of a name that a jump gives. */
  describe(name: string): Described;
  omissions: Omission[];
}

export function limitHosts(count: number): void {
  if (count > MAX_HOSTS) throw new ReacherError('too_large', `The file has more than ${MAX_HOSTS} hosts; split it`);
}

/** Splits as a shell would, up to a comment. A quote that is never closed is a plain character. */
export function wordsOf(text: string): string[] {
  const words = text.match(/(?:"[^"]*"|'[^']*'|\{\{[^{}]*\}\}|\S)+/g) ?? [];
  const comment = words.findIndex((word) => word.startsWith('#'));
  return (comment < 0 ? words : words.slice(0, comment)).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}
