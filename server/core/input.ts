import { z } from 'zod';
import { ReacherError } from './errors.js';

/** Parses outside input, or throws one error that names each field at fault. */
export function parseInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input, { error: (issue) => (issue.input === undefined ? 'required' : undefined) });
  if (parsed.success) return parsed.data;
  throw new ReacherError('invalid_input', describeIssues(parsed.error), { cause: parsed.error });
}

function describeIssues(error: z.ZodError): string {
  return error.issues
    .slice(0, 10)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message))
    .join('; ');
}

/** One of `values`, in any letter case and with any surrounding space. */
export function choice<const T extends readonly [string, ...string[]]>(values: T): z.ZodType<T[number], unknown> {
  const canonical = (input: unknown): unknown =>
    typeof input === 'string' ? (values.find((v) => v.toLowerCase() === input.trim().toLowerCase()) ?? input) : input;
  return z.preprocess(canonical, z.enum(values));
}

/** A boolean, also as forms, query strings and settings spell it. */
export const flag = z.union([z.boolean(), z.string().trim().pipe(z.stringbool())], {
  error: 'expected true or false (1/0, yes/no and on/off work too)',
});

/** A value that may be left out, which models and forms also do by sending it blank. */
export function omissible<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return z
    .preprocess((value) => (typeof value === 'string' && !value.trim() ? undefined : value), schema.optional())
    .optional();
}

/** Text that a blank clears, which is how a form or a flag says so. */
export function clearable(schema: z.ZodType<string>): z.ZodType<string | null> {
  return z.preprocess((value) => (typeof value === 'string' && !value.trim() ? null : value), schema.nullable());
}

/** One line of a person's text. */
export function line(maxLength: number): z.ZodString {
  return z
    .string()
    .trim()
    .min(1, 'must not be empty')
    .max(maxLength)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'must be one line without control characters');
}

/** The name of a group, connection or host. */
export const nameSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9._-]{0,62}$/, 'use up to 63 letters, digits, dots, dashes and underscores');

/** Wraps a parser that throws ReacherError as a zod transform. */
export function parsedBy<I, O>(parse: (input: I) => O): (input: I, context: z.RefinementCtx) => O {
  return (input, context) => {
    try {
      return parse(input);
    } catch (error) {
      if (!(error instanceof ReacherError)) throw error;
      context.addIssue({ code: 'custom', message: error.message });
      return z.NEVER;
    }
  };
}
