import { ReacherError } from '../core/errors.js';
import { plainDomain } from '../core/formats/mailbox.js';
import type { Member } from '../core/member.js';
import type { CreateLimiter } from '../core/services.js';
import type { AuditWriter } from '../store/audit/writer.js';
import type { Db } from '../store/engine/db.js';
import { inChange } from '../store/engine/revision.js';
import { findIdentity, hasIdentityAt, type Identity, saveIdentity } from '../store/identities.js';
import {
  insertMember,
  memberById,
  memberByMailbox,
  passwordHashOf,
  setGroups,
  updateMember,
} from '../store/members.js';
import { deleteGrantsOf } from '../store/oauth.js';
import { deleteSecondFactor } from '../store/second-factors.js';
import { deleteTokensOf } from '../store/tokens.js';
import { type Claims, type Person, personOf } from './claims.js';

/** Finds or creates the member whom an outside issuer vouches for, or throws `forbidden` with the reason. */
export type Admit = (claims: Claims, address?: string) => Promise<Member>;

interface Dependencies {
  db: Db;
  audit: AuditWriter;
  createLimiter: CreateLimiter;
  /** The audit log's name for this way in. */
  action: string;
  domains: readonly string[];
  groupsClaim: string | undefined;
  /** Whether this issuer also signs members in to the console, so that they need no password. */
  replacesPassword: boolean;
}

interface Match {
  email: string;
  member?: Member;
  identity?: Identity;
}

export function createAdmission(dependencies: Dependencies): Admit {
  const { db, audit, createLimiter, action, domains, groupsClaim, replacesPassword } = dependencies;
  // Anyone with an account at the issuer can be refused, and the log is never trimmed for them.
  const logged = [
    createLimiter({ name: `${action}-refused`, what: 'refusals', points: 5, seconds: 3600 }),
    createLimiter({ name: `${action}-refusals`, what: 'refusals', points: 100, seconds: 3600 }),
  ] as const;

  async function match(tx: Db, person: Person): Promise<Match> {
    const { issuer, subject, login, email, verified, unmanaged, domain } = person;
    const identity =
      (await findIdentity(tx, issuer, subject)) ?? (login ? await findIdentity(tx, issuer, login) : undefined);
    const pinned = identity && (await memberById(tx, identity.memberId));
    if (pinned) return { email: pinned.email, member: enabled(pinned), identity };
    if (!email) throw refusal('The provider sent no email address', 'An admin should have it send the email claim.');
    if (!verified) {
      const hint =
        'Verify it there. If it is verified, an admin should have the provider send email_verified (in Entra ID, xms_edov).';
      throw refusal(`The provider has not verified ${email}`, hint);
    }
    if (unmanaged) {
      const hint = 'Use a Google Workspace or Gmail account, or ask an admin for a link to set a password.';
      throw refusal(`Google does not vouch for ${email}, because this is a private account`, hint);
    }
    const member = await memberByMailbox(tx, email);
    if (member && (await hasIdentityAt(tx, issuer, member.id))) {
      throw refusal(
        `${email} belongs to another account at the provider`,
        'If it is yours now, ask an admin for a reset.',
      );
    }
    if (member) return { email: member.email, member: enabled(member) };
    if (domain && domains.map(plainDomain).includes(plainDomain(domain))) return { email };
    throw refusal(`${email} is not a member`, 'Ask an admin for an invite.');
  }

  async function settle(tx: Db, person: Person): Promise<Member> {
    const { email, member, identity } = await match(tx, person);
    if (member && isCurrent(member, identity, person)) return member;
    const memberId = member?.id ?? (await insertMember(tx, { email, role: 'member', joinedAt: new Date() }));
    const passwordEnded = member && !identity && replacesPassword && (await endLocalAccess(tx, member));
    const { issuer, subject, issuedAt, groups = [] } = person;
    await saveIdentity(tx, { issuer, subject, memberId, groups, claimedAt: issuedAt });
    const fromAdmins = member?.groups.filter((group) => !identity?.groups.includes(group)) ?? [];
    await setGroups(tx, memberId, [...fromAdmins, ...groups]);
    await audit.appendIn(tx, {
      kind: 'admin',
      action: identity?.subject === subject ? 'member.groups' : member ? 'member.link' : 'member.join',
      member: email,
      client: issuer,
      target: email,
      outcome: 'ok',
      detail: { subject, groups, passwordEnded },
    });
    const settled = await memberById(tx, memberId);
    if (!settled) throw new Error('The member went missing within a change');
    return settled;
  }

  async function recordRefusal({ iss, sub, email }: Claims, reason: string, address?: string): Promise<void> {
    const [subject, claimed] = [sub, email].map((it) => (typeof it === 'string' ? it.slice(0, 255) : undefined));
    const hasRoom = await logged[0]
      .take(encodeURIComponent(subject?.toWellFormed() ?? '').slice(0, 200))
      .then(() => logged[1].take('all'))
      .then(
        () => true,
        () => false,
      );
    const detail = { reason, subject, email: claimed, address };
    if (hasRoom) await audit.append({ kind: 'signin', action, client: String(iss), outcome: 'refused', detail });
  }

  return async (claims, address) => {
    try {
      const person = personOf(claims, groupsClaim);
      // Changes take turns, so neither a refusal nor a member with nothing new waits for one.
      const { member, identity } = await match(db, person);
      return member && isCurrent(member, identity, person) ? member : await inChange(db, (tx) => settle(tx, person));
    } catch (error) {
      if (error instanceof ReacherError) await recordRefusal(claims, error.message, address);
      throw error;
    }
  };
}

/** An older token that is still valid must not bring back a group that a newer one took away. */
function isCurrent(member: Member, identity: Identity | undefined, { subject, groups, issuedAt }: Person): boolean {
  if (identity?.subject !== subject) return false;
  if (!groups || issuedAt < identity.claimedAt) return true;
  // An admin may have taken away one that the claim still gives, and a deny rule may name it.
  return groups.join() === identity.groups.join() && groups.every((group) => member.groups.includes(group));
}

/**
 * The admin who made an invite link could have opened it, and would then share the account with the person who now
 * arrives. So whatever came of a password ends here. The owner's links come only from the server itself.
 */
async function endLocalAccess(tx: Db, { id, owner }: Member): Promise<boolean> {
  await deleteTokensOf(tx, id, ['link']);
  if (owner || (await passwordHashOf(tx, id)) === null) return false;
  await updateMember(tx, id, { passwordHash: null });
  await deleteSecondFactor(tx, id);
  await deleteTokensOf(tx, id);
  await deleteGrantsOf(tx, id);
  return true;
}

function enabled(member: Member): Member {
  if (member.status === 'disabled') throw refusal(`${member.email} is disabled`, 'Ask an admin.');
  return member;
}

function refusal(message: string, hint: string): ReacherError {
  return new ReacherError('forbidden', message, { hint });
}
