import { z } from 'zod';
import { ReacherError } from './errors.js';

/** What one of the doctor's checks saw. Only `fail` makes the whole fail. */
const findingSchema = z.object({
  check: z.string(),
  status: z.enum(['ok', 'warn', 'fail', 'skip']),
  message: z.string(),
  fix: z.string().optional(),
});
export type Finding = z.infer<typeof findingSchema>;
export type Observation = Omit<Finding, 'check'>;

export const checkupSchema = z.object({ publicUrl: z.string().optional(), findings: z.array(findingSchema) });
export type Checkup = z.infer<typeof checkupSchema>;

export const ok = (message: string): Observation => ({ status: 'ok', message });
export const warn = (message: string, fix: string): Observation => ({ status: 'warn', message, fix });
export const fail = (message: string, fix: string): Observation => ({ status: 'fail', message, fix });
export const skip = (message: string, fix?: string): Observation => ({ status: 'skip', message, fix });

/** An expected error becomes the check's failure. `fix` stands in where that error has no hint. */
export async function examine(check: string, fix: string, look: () => Promise<Observation>): Promise<Finding> {
  try {
    return { check, ...(await look()) };
  } catch (error) {
    if (!(error instanceof ReacherError)) throw error;
    return { check, ...fail(error.message, error.hint ?? fix) };
  }
}
