import { ReacherError } from '../../core/errors.js';
import type { Member } from '../../core/member.js';
import type { AuditWriter } from '../../store/audit/writer.js';
import type { Db } from '../../store/engine/db.js';
import { inChange } from '../../store/engine/revision.js';
import { insertMember, memberByEmail, theOwner, updateMember } from '../../store/members.js';

const DEFAULT_EMAIL = 'owner@localhost';

/** Creates the first admin, or follows a change of REACHER_OWNER_EMAIL. Unsetting it changes nothing. */
export function ensureOwner(db: Db, audit: AuditWriter, configuredEmail: string | undefined): Promise<Member> {
  return inChange(db, async (tx) => {
    const owner = await theOwner(tx);
    const email = configuredEmail ?? owner?.email ?? DEFAULT_EMAIL;
    if (owner?.email === email) return owner;
    if (await memberByEmail(tx, email)) {
      throw new ReacherError('invalid_setting', `REACHER_OWNER_EMAIL: ${email} is another member's address`, {
        hint: `The owner is ${owner?.email}. Remove that other member first, or unset the variable.`,
      });
    }
    await audit.appendIn(tx, {
      kind: 'admin',
      action: 'owner.set',
      client: 'environment',
      target: email,
      outcome: 'ok',
    });
    if (owner) {
      await updateMember(tx, owner.id, { email });
      return { ...owner, email };
    }
    const row = { email, role: 'admin', owner: true } as const;
    return { ...row, id: await insertMember(tx, row), status: 'invited', groups: [] };
  });
}
