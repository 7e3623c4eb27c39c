import type { AuditEntry } from '../../core/audit.js';
import type { Scrubber } from '../../core/call.js';
import { isObject } from '../../core/formats/json.js';
import { credentialsFor } from '../../store/credentials.js';
import { theOwner } from '../../store/members.js';
import type { AuditNote, Context, Operation } from '../operation.js';

/** Hides known and likely secrets in a text, as in the row of a call. `name` is the field that holds the text. */
export type Hide = (text: string, scrub: Scrubber, name: string) => string;

/** Makes the audit rows of one operation. What people typed into it, such as a rule's command, may hold a secret. */
export async function entryMaker(
  { actor, db, secretsOf }: Pick<Context, 'actor' | 'db' | 'secretsOf'>,
  operation: Operation,
  hide: Hide,
): Promise<(note: AuditNote) => AuditEntry> {
  const member = actor.member ?? (await theOwner(db));
  if (!member) throw new Error('The team has no owner');
  const credentials = await credentialsFor(db, member.id);
  const { scrub } = secretsOf({ member, credentials, rules: [], hosts: [], connections: [] });

  function hidden(value: unknown, name: string): unknown {
    if (typeof value === 'string') return hide(value, scrub, name);
    if (Array.isArray(value)) return value.map((item) => hidden(item, name));
    return isObject(value) && !(value instanceof Date) ? hiddenFields(value) : value;
  }
  function hiddenFields(fields: Record<string, unknown>): Record<string, unknown> {
    return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, hidden(value, name)]));
  }

  return ({ target, rule, detail, ...note }) => {
    // A one-word target is the name of what was changed. It is not scrubbed, or storing that name as a secret would hide it.
    const isName = note.outcome !== 'refused' && !target?.includes(' ');
    return {
      kind: 'admin',
      action: operation.name,
      member: actor.member?.email,
      client: actor.via === 'local' ? 'local CLI' : actor.via,
      outcome: 'ok',
      ...note,
      target: target && (isName ? target : hide(target, scrub, 'target')),
      rule: rule && hide(rule, scrub, 'rule'),
      detail: detail && hiddenFields(detail),
    };
  };
}
