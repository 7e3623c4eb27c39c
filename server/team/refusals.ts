import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { isObject } from '../core/formats/json.js';
import { line } from '../core/input.js';
import { type Actor, isAdmin } from '../core/member.js';
import { type AuditNote, type Operation, query } from './operation.js';
import { nothing } from './subject.js';

/** The console's admin pages turn a member away before any operation of theirs runs. This one puts that on record. */
export const enterAdminPage = query({
  name: 'console.admin',
  summary: "Open one of the console's pages for admins",
  who: 'admin',
  input: z.object({ name: z.string() }),
  output: nothing,
  read: async () => ({}),
});

/** What the audit log says of an operation that failed, if it was refused and not merely mistyped. */
export function refusalOf(actor: Actor, operation: Operation, input: unknown, error: unknown): AuditNote | undefined {
  if (!(error instanceof ReacherError)) return undefined;
  const { code, message } = error;
  const changes = 'change' in operation;
  const given = isObject(input) ? input : {};
  // No other field is kept, nor any other id: people paste a token where its id belongs.
  const id = z.uuid().safeParse(given.id).data;
  const refused: AuditNote = {
    kind: operation.name.startsWith('approval.') ? 'approval' : 'admin',
    outcome: 'refused',
  };

  if (code === 'forbidden' || code === 'holds_secret' || (changes && code === 'conflict')) {
    const target = line(300).safeParse(given.email ?? given.connection ?? given.name ?? given.member).data;
    return { ...refused, target, detail: { code, reason: message, id } };
  }
  // A member is told that what is a colleague's does not exist.
  return changes && code === 'not_found' && !isAdmin(actor) ? { ...refused, detail: { code, id } } : undefined;
}
