import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { choice, flag } from '../../core/input.js';
import { actorName, emailSchema, groupSchema, type Member, memberSchema, ROLES } from '../../core/member.js';
import { ownShelf } from '../../core/notes/note.js';
import { endBrowsersOf } from '../../store/browser/sessions.js';
import { deleteCredentials } from '../../store/credentials.js';
import type { Db } from '../../store/engine/db.js';
import { deleteIdentitiesOf } from '../../store/identities.js';
import { expireKeptOf } from '../../store/kept-results.js';
import {
  allMembers,
  deleteMember,
  insertMember,
  memberByMailbox,
  setGroups,
  updateMember,
} from '../../store/members.js';
import { holdNotes } from '../../store/notes/writes.js';
import { deleteGrantsOf } from '../../store/oauth.js';
import { deleteSecondFactor } from '../../store/second-factors.js';
import { deleteLinksMadeBy, deleteTokensOf } from '../../store/tokens.js';
import { change, query } from '../operation.js';
import { nothing, removed, subjectOf } from '../subject.js';
import { issueLink } from './links.js';

const named = z.object({ email: emailSchema });
const groupsSchema = z.array(groupSchema).max(200);
const withLink = memberSchema.extend({ link: z.string() });

export const listMembers = query({
  name: 'member.list',
  summary: 'List the members',
  route: 'GET /members',
  who: 'admin',
  input: nothing,
  output: z.array(memberSchema),
  read: ({ db }) => allMembers(db),
});

export const addMember = change({
  name: 'member.add',
  summary: 'Invite a member',
  route: 'POST /members',
  who: 'admin',
  input: named.extend({ role: choice(ROLES).default('member'), groups: groupsSchema.default([]) }).strict(),
  output: withLink,
  async change(context, { email, role, groups }) {
    const { db, actor } = context;
    const earlier = await memberByMailbox(db, email);
    if (earlier) {
      throw new ReacherError('conflict', `${earlier.email} is already a member`, {
        hint: 'A reset gives them a new link.',
      });
    }
    const memberId = await insertMember(db, { email, role });
    await setGroups(db, memberId, groups);
    const link = await issueLink(context, { memberId, name: 'invite', createdBy: actorName(actor) });
    return { result: { ...(await subjectOf(context, email)), link }, target: email, detail: { role, groups } };
  },
});

export const editMember = change({
  name: 'member.edit',
  summary: "Change a member's role or groups, or disable or enable them",
  route: 'PATCH /members/:email',
  who: 'admin',
  input: named
    .extend({ role: choice(ROLES).optional(), groups: groupsSchema.optional(), disabled: flag.optional() })
    .strict(),
  output: memberSchema,
  async change(context, { email, role, groups, disabled }) {
    const { db } = context;
    const member = await subjectOf(context, email);
    if (disabled || role === 'member') await stepDown(db, member);
    if (role) await updateMember(db, member.id, { role });
    if (groups) await setGroups(db, member.id, groups);
    if (disabled !== undefined) await updateMember(db, member.id, { disabledAt: disabled ? new Date() : null });
    if (disabled) await signOutEverywhere(db, member);
    return { result: await subjectOf(context, email), target: email, detail: { role, groups, disabled } };
  },
});

export const resetMember = change({
  name: 'member.reset',
  summary: 'Make a link where a member sets a new password',
  route: 'POST /members/:email/reset',
  who: 'admin',
  input: named.extend({ secondFactor: flag.default(false), identity: flag.default(false) }).strict(),
  output: withLink.extend({ clearedCredentials: z.number() }),
  async change(context, { email, ...asked }) {
    const { db, actor } = context;
    const member = await subjectOf(context, email);
    if (member.status === 'disabled')
      throw new ReacherError('conflict', `${email} is disabled`, { hint: 'Enable them first.' });
    // The link would turn an admin token into a session, and a session into a password, with nothing proved.
    if (actor.member?.id === member.id) {
      throw new ReacherError('forbidden', 'You cannot reset your own account', {
        hint: 'Change your password under Account, ask another admin, or run the command on the server itself.',
      });
    }
    let clearedCredentials = 0;
    const byAnother = actor.via !== 'local';
    // Whoever holds the link can become this member, so another admin gets it only to an emptied account.
    if (byAnother) {
      if (member.owner) {
        throw new ReacherError('forbidden', "The owner has the environment's credentials, which a reset cannot clear", {
          hint: `On the server itself, run: reacher member reset ${email}`,
        });
      }
      clearedCredentials = await deleteCredentials(db, { memberId: member.id });
      await holdNotes(db, ownShelf(member.id), true);
      await expireKeptOf(db, member.id);
      await updateMember(db, member.id, { passwordHash: null });
      await signOutEverywhere(db, member);
    }
    const cleared = { secondFactor: byAnother || asked.secondFactor, identity: byAnother || asked.identity };
    if (cleared.identity) await deleteIdentitiesOf(db, member.id);
    if (cleared.secondFactor) {
      await deleteSecondFactor(db, member.id);
      // A session that has given the password and still owes a code would otherwise be let in.
      await deleteTokensOf(db, member.id, ['session']);
    }
    const name = member.status === 'invited' ? 'invite' : 'reset';
    const link = await issueLink(context, { memberId: member.id, name, createdBy: actorName(actor) });
    return {
      result: { ...member, link, clearedCredentials },
      target: email,
      detail: { clearedCredentials, ...cleared },
    };
  },
});

export const removeMember = change({
  name: 'member.remove',
  summary: 'Remove a member with their credentials, tokens and rules; their audit rows stay',
  route: 'DELETE /members/:email',
  who: 'admin',
  input: named,
  output: removed,
  async change(context, { email }) {
    const member = await subjectOf(context, email);
    await stepDown(context.db, member);
    if (member.owner)
      throw new ReacherError('conflict', 'The owner cannot be removed', { hint: 'Disable them instead.' });
    await deleteMember(context.db, member.id);
    return { result: { removed: email }, target: email };
  },
});

async function signOutEverywhere(db: Db, { id }: Member): Promise<void> {
  await deleteTokensOf(db, id);
  await deleteGrantsOf(db, id);
  await endBrowsersOf(db, id, 'its member was signed out everywhere');
}

/** Refuses the last admin. Their admin tokens and the links that they made are deleted, since either is a way back in. */
async function stepDown(db: Db, leaving: Member): Promise<void> {
  // An admin who is only invited may never come, so cannot stand in for one who is here.
  const standsIn = ({ id, role, status }: Member): boolean =>
    id !== leaving.id && role === 'admin' && (status === 'active' || status === leaving.status);
  if (leaving.role === 'admin' && leaving.status !== 'disabled' && !(await allMembers(db)).some(standsIn)) {
    throw new ReacherError('conflict', `${leaving.email} is the last admin`, {
      hint: 'Make another member an admin first.',
    });
  }
  await deleteTokensOf(db, leaving.id, ['admin']);
  await deleteLinksMadeBy(db, leaving.email);
}
