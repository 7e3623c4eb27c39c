import { createHash } from 'node:crypto';
import { z } from 'zod';
import { NOTE_PREFIX } from '../../core/notes/note.js';

/** Beyond this GitHub serves a file only through git. */
export const MAX_NOTE_BYTES = 10 * 1024 * 1024;

const fileSchema = z.object({
  size: z.number().optional(),
  raw_url: z.string().optional(),
  truncated: z.boolean().optional(),
  content: z.string().optional(),
  /** Of `content`: utf-8 or base64. */
  encoding: z.string().optional(),
});
export type GistFile = z.infer<typeof fileSchema>;

export const gistSchema = z.object({
  id: z.string().regex(/^[\w-]+$/),
  description: z.string().nullable().default(null),
  public: z.boolean(),
  created_at: z.string(),
  updated_at: z.string(),
  files: z.record(z.string(), fileSchema.nullable()),
  /** Whether the list of files is cut. */
  truncated: z.boolean().optional(),
});
export type Gist = z.infer<typeof gistSchema>;

/** A gist with the whole content of each of its entries, by file name. */
export interface WholeGist {
  gist: Gist;
  files: Record<string, string>;
}

/** The files that are entries. A public gist has none: what is written there is published. */
export function titlesOf(gist: Gist): string[] {
  return gist.public ? [] : Object.keys(gist.files).filter((name) => name.startsWith(NOTE_PREFIX));
}

/** A digest rather than GitHub's version, which is in the deprecated `history` field. */
export function revisionOf(description: string | null, files: WholeGist['files']): string {
  const sorted = Object.entries(files).sort(([a], [b]) => (a < b ? -1 : 1));
  return createHash('sha256')
    .update(JSON.stringify([description ?? '', sorted]))
    .digest('hex')
    .slice(0, 12);
}
