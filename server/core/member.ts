import { z } from 'zod';
import { nameSchema } from './input.js';

export const ROLES = ['admin', 'member'] as const;

// Looser than z.email(), which refuses the default owner@localhost.
export const emailSchema = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(/^[^\s@<>,;"\p{C}]+@[\p{L}\p{N}][\p{L}\p{M}\p{N}.-]*$/u, 'expected an email address');

/** "Platform Team" is `platform-team`, and "/eng/ops" is `eng-ops`. */
export function groupName(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9._-]+/g, '-')
    .replace(/^[._-]+/, '')
    .slice(0, 63)
    .replace(/-+$/, '');
}

/** A group as a person writes it. Words become one name, as a provider's do; a list or a name that would lose letters is refused. */
export const groupSchema = z
  .string()
  .transform((text) => {
    const isWords = /^[a-z\d./][\w./\s\p{M}-]*$/iu.test(text.trim().normalize('NFKD')) && text.trim().length <= 63;
    return isWords && !nameSchema.safeParse(text).success ? groupName(text) : text;
  })
  .pipe(nameSchema);

export const memberSchema = z.object({
  id: z.string(),
  email: z.string(),
  role: z.enum(ROLES),
  /** The first admin, to whom the environment's credentials belong. */
  owner: z.boolean(),
  status: z.enum(['invited', 'active', 'disabled']),
  groups: z.array(z.string()),
});
export type Member = z.infer<typeof memberSchema>;

/** Who administers: a member, or the CLI on the server itself, which has every right. */
export type Actor = { via: 'console' | 'api'; member: Member } | { via: 'local'; member?: undefined };

export function isAdmin(actor: Actor): boolean {
  return actor.via === 'local' || actor.member.role === 'admin';
}

export function actorName(actor: Actor): string {
  return actor.member?.email ?? 'local CLI';
}
