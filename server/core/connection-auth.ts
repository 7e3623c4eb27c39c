import { z } from 'zod';
import { ReacherError } from './errors.js';
import { headerNameSchema } from './headers.js';
import { line, parseInput } from './input.js';

/** How a connection's requests are signed. */
export const authSchema = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['none', 'bearer', 'basic']) }),
  z.object({ type: z.literal('header'), name: headerNameSchema }),
  z.object({ type: z.literal('query'), name: line(100) }),
]);
export type Auth = z.infer<typeof authSchema>;

/** Reads the short form: bearer, basic, header:NAME, query:NAME or none. */
export function parseAuth(text: string): Auth {
  const [, type = '', name] = /^\s*(\w+)\s*(?::(.*))?$/.exec(text) ?? [];
  if (!/^(none|bearer|basic|header|query)$/i.test(type)) {
    throw new ReacherError('invalid_input', 'expected bearer, basic, header:NAME, query:NAME or none');
  }
  return parseInput(authSchema, { type: type.toLowerCase(), name });
}

export function describeAuth(auth: Auth): string {
  return 'name' in auth ? `${auth.type}:${auth.name}` : auth.type;
}
