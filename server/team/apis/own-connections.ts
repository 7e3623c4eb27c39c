import { type Connection, originsOf, teamConnectionOn } from '../../core/connection.js';
import { ReacherError } from '../../core/errors.js';
import { isWildcard } from '../../core/formats/url.js';
import type { Member } from '../../core/member.js';
import { readSwitches } from '../../store/switches.js';
import type { Context } from '../operation.js';

const MAX_OWN_CONNECTIONS = 20;

/** No name of the team's has a `~`, so a member can neither take one nor come under the rules on one. */
export function ownName(name: string, member: Member): string {
  return `${name}~${member.id.slice(0, 8)}`;
}

/** Throws unless a member may have this connection beside `others`. */
export async function checkOwn({ db }: Context, own: Connection, others: readonly Connection[]): Promise<void> {
  if (!(await readSwitches(db)).ownConnections) {
    throw new ReacherError('forbidden', "Members' own connections are switched off", {
      hint: 'An admin can switch them on, or add this connection for the team.',
    });
  }
  if (own.private) throw new ReacherError('forbidden', 'Your own connection cannot reach private addresses');
  if (own.via) throw new ReacherError('forbidden', 'Your own connection cannot go through a host');
  // Such a list could pass any write off as a read, which DRY_RUN and an admin's rules then let through.
  if (own.reads.length > 0) throw new ReacherError('forbidden', "Only the team's connections can list reads");
  if (isWildcard(own.origin)) throw new ReacherError('invalid_input', 'Your own connection names one exact host');
  if (own.auth.type === 'oauth-code') {
    throw new ReacherError(
      'invalid_input',
      "oauth-code needs the team's OAuth app, so an admin adds such a connection",
    );
  }
  const taken = originsOf(own).find((origin) => teamConnectionOn(origin, others));
  if (taken) {
    throw new ReacherError('conflict', `The team has a connection on the host of ${taken}`, {
      hint: 'Ask an admin for a rule that opens it to you.',
    });
  }
  if (others.filter(({ memberId }) => memberId === own.memberId).length >= MAX_OWN_CONNECTIONS) {
    throw new ReacherError('conflict', `You have ${MAX_OWN_CONNECTIONS} connections of your own; remove one first`);
  }
}
