import { sql } from 'drizzle-orm';
import type { CredentialLabel } from '../core/credential.js';
import type { Db } from './engine/db.js';
import type { TokenKind } from './tokens.js';

type OtherKind = 'password' | 'second-factor' | 'identity' | 'client' | 'notes' | 'sign-in' | 'own' | 'group' | 'pin';

/** Something that a change may take away, without any secret of it. */
export type Holding = {
  kind: CredentialLabel['kind'] | TokenKind | OtherKind;
  /** It stays the same for as long as the thing is there. */
  id: string;
  name: string;
  /** Null for what is the team's. */
  member: string | null;
};

export async function allHoldings(db: Db): Promise<Holding[]> {
  const { rows } = await db.execute<Holding>(sql`
    select kind, concat_ws(' ', kind, held.id, member_id) as id, name, members.email as member from (
      select kind, concat(id, destination) as id, name, member_id from credentials
      union all select kind, id::text, name, member_id from tokens where expires_at > now()
      union all select 'password', '', '', id from members where password_hash is not null
      union all select 'second-factor', '', '', member_id from second_factors
      union all select 'identity', issuer, issuer, member_id from identities
      union all select 'client', hash, coalesce(client, ''), member_id from oauth
        where kind = 'Grant' and expires_at > now()
      union all select 'notes', '', count(*)::text, member_id from notes join note_shelves on key = shelf
        where member_id is not null group by member_id
      union all select 'sign-in', concat(session, ' ', place), session, member_id from browser_sign_ins
        where expires_at > now()
      union all select 'own', name, name, member_id from connections where member_id is not null
      union all select 'group', name, name, null from groups
      union all select 'pin', concat(via, ' ', name), name, null from host_keys
    ) as held left join members on members.id = member_id
    order by members.email nulls first, kind, name`);
  return rows;
}
