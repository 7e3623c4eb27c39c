import { z } from 'zod';

export const ROLES = ['admin', 'member'] as const;

// Looser than z.email(), which refuses the default owner@localhost.
export const emailSchema = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(/^[^\s@<>,;"\p{C}]+@[\p{L}\p{N}][\p{L}\p{N}.-]*$/u, 'expected an email address');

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
