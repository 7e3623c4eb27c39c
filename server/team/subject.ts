import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import type { Actor } from '../core/member.js';
import { isAdmin, type Member } from '../core/member.js';
import { memberByEmail, theOwner } from '../store/members.js';
import type { Context } from './operation.js';

export const nothing = z.object({});
export const removed = z.object({ removed: z.string() });

/** The member that an operation is about: anyone for an admin, and otherwise only the actor. */
export async function subjectOf({ actor, db }: Context, email = actor.member?.email): Promise<Member> {
  if (email === undefined) throw new ReacherError('invalid_input', 'member: required');
  if (email !== actor.member?.email && !isAdmin(actor)) {
    throw new ReacherError('forbidden', 'Only an admin can do this for another member');
  }
  const member = await memberByEmail(db, email);
  if (!member) throw notFound(`member ${email}`, 'member');
  return member;
}

/** Whose credential or key a test uses. Only the CLI on the server may name someone else. */
export async function testerOf(context: Context, email: string | undefined): Promise<Member> {
  const { actor } = context;
  if (actor.member && email && email !== actor.member.email) {
    throw new ReacherError('forbidden', "Only the CLI on the server can test with another member's credential or key");
  }
  return email ? subjectOf(context, email) : selfOf(context);
}

/** The actor, for what is each member's alone. The CLI on the server stands for the owner. */
export async function selfOf(context: Context): Promise<Member> {
  return subjectOf(context, (context.actor.member ?? (await theOwner(context.db)))?.email);
}

export function onlyLocally(actor: Actor): void {
  if (actor.via !== 'local') throw new ReacherError('forbidden', 'Only the CLI on the server itself can do this');
}

/** Whose rows a list shows: one member's, or everyone's when an admin names nobody. */
export async function scopeOf(context: Context, email: string | undefined): Promise<Member | undefined> {
  return email === undefined && isAdmin(context.actor) ? undefined : subjectOf(context, email);
}

export function notFound(what: string, noun: string): ReacherError {
  return new ReacherError('not_found', `There is no ${what}`, { hint: `See what there is with: reacher ${noun} list` });
}

export function fromEnvironment(what: string): ReacherError {
  return new ReacherError('conflict', `${what} comes from the environment`, {
    hint: 'Change the variable that defines it, and restart Reacher.',
  });
}
