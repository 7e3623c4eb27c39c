import { z } from 'zod';

/** What a call's command was given. */
export const givenSchema = z.object({ command: z.string(), cwd: z.string().optional(), stdin: z.string().optional() });
export type Given = z.infer<typeof givenSchema>;

/** What it printed on one host. */
export const outputSchema = z.object({ host: z.string(), login: z.string(), stdout: z.string(), stderr: z.string() });
export type Output = z.infer<typeof outputSchema>;

/** Transcripts of calls, kept while the team's switch is on. They arrive scrubbed, and are sealed behind this. */
export interface TranscriptStore {
  begin(callId: string, given: Given, days: number): Promise<void>;
  has(callId: string): Promise<boolean>;
  /** Safe to repeat. It does nothing unless the call has a transcript. */
  add(callId: string, output: Output): Promise<void>;
}
