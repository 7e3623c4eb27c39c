import { z } from 'zod';
import { groupSchema } from '../../core/member.js';
import { setSwitches } from '../switches.js';
import { connectionEntry, hostEntry, memberEntry, ruleEntry } from './entries.js';

/** A section that is there but empty has no entries. One that is absent is left alone. */
function section<T>(entry: z.ZodType<T>, nameOf?: (entry: T) => string): z.ZodType<T[] | undefined> {
  const entries = z
    .array(entry, { error: 'expected a list, with "- " before each entry' })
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
    groups: section(groupSchema, (name) => name),
    members: section(memberEntry, ({ email }) => email),
    connections: section(connectionEntry, ({ name }) => name),
    hosts: section(hostEntry, ({ name }) => name),
    rules: section(ruleEntry),
  })
  .refine((file) => Object.keys(file).length > 0, 'the file has no section, such as members or rules');
export type TeamFile = z.infer<typeof teamFileSchema>;
