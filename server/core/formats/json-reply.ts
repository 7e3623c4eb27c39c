import type { z } from 'zod';

/** Another service's JSON, cut down to the fields of `schema`; undefined when it is not JSON of that shape. */
export function readJsonAs<T>(schema: z.ZodType<T>, text: string): T | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
