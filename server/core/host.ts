import { z } from 'zod';

export const SYSTEMS = ['posix', 'windows'] as const;

/** A registered machine that runs an SSH server. */
export const hostSchema = z.object({
  name: z.string(),
  address: z.string(),
  port: z.number(),
  login: z.string().nullable(),
  os: z.enum(SYSTEMS),
  /** Without the `tag:` prefix. */
  tags: z.array(z.string()),
});
export type Host = z.infer<typeof hostSchema>;
