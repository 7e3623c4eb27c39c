import { z } from 'zod';
import { nameSchema } from '../../core/input.js';
import { setSwitches } from '../switches.js';
import { connectionEntry, hostEntry, memberEntry, ruleEntry } from './entries.js';

/** A section that is there but empty has no entries. One that is absent is left alone. */
function section<T>(entry: z.ZodType<T>, max: number, nameOf?: (entry: T) => string): z.ZodType<T[] | undefined> {
  const entries = z
    .array(entry, { error: 'expected a list, with "- " before each entry' })
    .max(max, `at most ${max} entries`)
    .transform((list, context) => {
      const seen = new Set<string>();
      for (const [index, name] of (nameOf ? list.map(nameOf) : []).entries()) {
        if (seen.has(name)) context.addIssue({ code: 'custom', path: [index], message: `${name} is listed twice` });
        seen.add(name);
      }
      return list;
    });
  return entries
    .nullable()
    .transform((list) => list ?? [])
    .optional();
}

export const teamFileSchema = z
  .strictObject({
    team: setSwitches.input.nullish(),
    groups: section(nameSchema, 1_000, (name) => name),
    members: section(memberEntry, 2_000, ({ email }) => email),
    connections: section(connectionEntry, 500, ({ name }) => name),
    hosts: section(hostEntry, 2_000, ({ name }) => name),
    rules: section(ruleEntry, 5_000),
  })
  .refine((file) => Object.keys(file).length > 0, 'the file has no section, such as members or rules');
export type TeamFile = z.infer<typeof teamFileSchema>;
