import type { FileLabel } from './ports/files.js';

export interface Picture {
  mimeType: string;
  bytes: Uint8Array;
}

/** Bytes from outside. Shaping decodes and scrubs them, and only then picks or converts. */
export interface Payload {
  kind: 'json' | 'html' | 'text' | 'bytes';
  charset: string;
  /** Several are the pages of one reply, to be joined. */
  parts: Buffer[];
  /** What to call them, should they become a file. */
  label?: FileLabel;
}

export interface Search {
  find?: string;
  context?: number;
  tail?: number;
  /** The number of the first line, of a text that is part of a file. */
  firstLine?: number;
}

/** How the caller wants to see a result. */
export interface Lens extends Search {
  pick?: string[];
  format?: 'json' | 'yaml' | 'markdown' | 'base64';
  /** A member of an archive. */
  entry?: string;
  /** As a file's id, in place of the bytes. */
  save?: boolean;
}

export function searches({ find, tail }: Search): boolean {
  return find !== undefined || tail !== undefined;
}

/** Whether a lens asks for anything of a file beyond its id. */
export function looksInside(lens: Lens): boolean {
  return searches(lens) || Boolean(lens.entry || lens.pick?.length) || (lens.format ?? 'json') !== 'json';
}
