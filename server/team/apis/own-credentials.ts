import { z } from 'zod';
import type { Connection } from '../../core/connection.js';
import { allConnections, usableConnections } from '../../store/connections.js';
import { credentialLabels } from '../../store/credentials.js';
import { query } from '../operation.js';
import { nothing, subjectOf } from '../subject.js';
import { visibleAmong } from './visible.js';

const rowSchema = z.object({
  name: z.string(),
  /** Absent where the member still has a credential for a connection that is closed to them. */
  base: z.string().optional(),
  isOwn: z.boolean(),
  status: z.enum(['yours', 'environment', 'shared', 'optional', 'missing', 'switched off', 'closed to you']),
});
type Row = z.infer<typeof rowSchema>;

export const listOwnCredentials = query({
  name: 'credential.own',
  summary: 'List the connections that you can reach, each with the credential that would sign your request',
  who: 'member',
  input: nothing,
  output: z.array(rowSchema),
  async read(context) {
    const { db, environment } = context;
    const member = await subjectOf(context);
    const labels = await credentialLabels(db, 'connection');
    const heldBy = (id: string | null): Set<string> =>
      new Set(labels.filter(({ memberId }) => memberId === id).map(({ name }) => name));
    const [own, shared] = [heldBy(member.id), heldBy(null)];
    const usable = new Set((await usableConnections(db, environment)).map(({ name }) => name));

    function statusOf({ name, auth, source }: Connection): Row['status'] {
      if (!usable.has(name)) return 'switched off';
      if (own.has(name)) return 'yours';
      if (member.owner && source === 'environment' && environment.ownerCredentials.includes(name)) return 'environment';
      if (shared.has(name) && auth.type !== 'oauth-code') return 'shared';
      return auth.type === 'none' || source === 'environment' ? 'optional' : 'missing';
    }
    const open = (await visibleAmong(context, await allConnections(db, environment)))
      .filter(({ memberId }) => memberId === null || memberId === member.id)
      .map(
        (it): Row => ({ name: it.name, base: it.origin + it.pathPrefix, isOwn: !!it.memberId, status: statusOf(it) }),
      );
    const listed = new Set(open.map(({ name }) => name));
    const left = [...own].filter((name) => !listed.has(name));
    return [...open, ...left.map((name): Row => ({ name, isOwn: false, status: 'closed to you' }))];
  },
});
