import { z } from 'zod';
import { line } from './input.js';

// No message repeats what was given: it may be the secret.
const BY_REFERENCE = 'a secret is never written in the file; give {env: NAME_IN_CAPITALS} or {file: PATH}';

/** Where the CLI finds a shared credential. */
export const referenceSchema = z.union(
  [z.strictObject({ env: line(200).regex(/^[A-Z_][A-Z\d_]*$/, BY_REFERENCE) }), z.strictObject({ file: line(1_000) })],
  { error: BY_REFERENCE },
);
export type Reference = z.infer<typeof referenceSchema>;

export function describeReference(reference: Reference): string {
  return 'env' in reference ? `the variable ${reference.env}` : `the file ${reference.file}`;
}

const differenceSchema = z.object({
  /** `keep`: the store has it, and the file does not. */
  action: z.enum(['add', 'change', 'remove', 'keep']),
  kind: z.enum(['team', 'group', 'member', 'connection', 'credential', 'host', 'key', 'rule']),
  name: z.string(),
  details: z.array(z.string()),
});
export type Difference = z.infer<typeof differenceSchema>;

export const appliedSchema = z.object({
  differences: z.array(differenceSchema),
  /** Empty in a dry run. */
  invites: z.array(z.object({ email: z.string(), link: z.string() })),
});
export type Applied = z.infer<typeof appliedSchema>;

export const replayedSchema = z.object({
  /** Alike calls are one entry. The commonest come first. */
  changed: z.array(
    z.object({
      member: z.string(),
      what: z.string(),
      where: z.string(),
      before: z.string().describe('allow, ask, ask an admin or deny'),
      after: z.string(),
      reason: z.string().describe('Why, under the file'),
      calls: z.number(),
      last: z.coerce.date(),
    }),
  ),
  judged: z.number(),
  changedCalls: z.number().describe('More than those listed, where the list is full'),
  unjudged: z.number().describe('Calls of which the log holds too little'),
  stoppedAt: z.coerce.date().optional().describe('Older calls were not read, because there are too many'),
});
export type Replayed = z.infer<typeof replayedSchema>;

export const importedSchema = z.object({
  differences: z.array(differenceSchema),
  unchanged: z.number(),
  omissions: z
    .array(z.object({ what: z.string(), why: z.string() }))
    .describe('What the file has, and Reacher cannot take'),
});
export type Imported = z.infer<typeof importedSchema>;
