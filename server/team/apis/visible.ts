import type { Connection } from '../../core/connection.js';
import { isAdmin } from '../../core/member.js';
import { namesMember, rulesOn } from '../../core/rule.js';
import { openTargets } from '../../policy/open.js';
import { rulesForEveryone, rulesNaming } from '../../store/rules.js';
import type { Context } from '../operation.js';

/** Those that exist for the actor: all for an admin, and for a member their own and what the rules leave open to them. */
export async function visibleAmong(context: Context, connections: readonly Connection[]): Promise<Connection[]> {
  const { db, environment, actor } = context;
  const { member } = actor;
  if (!member || isAdmin(actor)) return [...connections];
  const rules = [
    ...environment.rules.filter(({ audience }) => namesMember(audience, member)),
    ...(await rulesForEveryone(db)),
    ...(await rulesNaming(db, member)),
  ];
  const targets = openTargets(rulesOn('connection', rules), { hosts: [], connections });
  const open = new Set(targets.flatMap((target) => (target.kind === 'connection' ? target.connection : [])));
  return connections.filter(({ name, memberId }) => (memberId ? memberId === member.id : open.has(name)));
}
