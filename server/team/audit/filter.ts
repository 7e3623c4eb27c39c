import { z } from 'zod';
import { SHOWN_OUTCOMES } from '../../core/audit.js';
import { ReacherError } from '../../core/errors.js';
import { choice, line, omissible } from '../../core/input.js';
import { emailSchema, isAdmin } from '../../core/member.js';
import { EFFECTS } from '../../core/rule.js';
import { timeZoneSchema } from '../../core/wall-clock.js';
import type { AuditFilter } from '../../store/audit/conditions.js';
import { wordsOf } from '../../store/audit/words.js';
import type { Context } from '../operation.js';
import { subjectOf } from '../subject.js';
import { parseHours, parseSpan, type Span } from './time-span.js';

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

const searchable = line(300).refine((text) => wordsOf(text).length > 0, 'needs a letter or a digit');
const time = line(100);

export const filterSchema = z.object({
  member: omissible(emailSchema),
  action: omissible(line(300).toLowerCase()).describe('A tool, or an event such as rule.add'),
  target: omissible(searchable).describe('Words of a host, tag, connection or site'),
  host: omissible(searchable.toLowerCase()).describe(
    'One host or connection, by its whole name; outcome is then the one there',
  ),
  text: omissible(searchable).describe('Words anywhere in the row, or the id of a call'),
  call: omissible(line(100).toLowerCase()),
  verdict: omissible(choice(EFFECTS)),
  outcome: omissible(choice(SHOWN_OUTCOMES)),
  kind: omissible(choice(['call', 'admin', 'signin', 'approval', 'chain'])),
  since: omissible(time).describe('Such as 2026-03-14 18:30, yesterday or 2h'),
  until: omissible(time).describe('A date includes its whole day'),
  during: omissible(time).describe('Such as last night, yesterday 8:00-9:00, 2026-03-14 or 24h'),
  timeZone: omissible(timeZoneSchema).describe('Of times without an offset; UTC by default'),
});

/** Whose rows the actor gets. An admin may name anyone, since the log outlives a member. */
export async function auditedMember(context: Context, email: string | undefined): Promise<string | undefined> {
  return isAdmin(context.actor) ? email : (await subjectOf(context, email)).email;
}

export async function filterOf(context: Context, input: z.infer<typeof filterSchema>): Promise<AuditFilter> {
  const { action, target, host, text, call, verdict, outcome, kind } = input;
  const words = text && !call && UUID.test(text) ? { call: text.toLowerCase() } : { text, call };
  const member = await auditedMember(context, input.member);
  return { member, action, target, host, verdict, outcome, kind, ...words, ...rangeOf(input) };
}

export function rangeOf({
  timeZone = 'UTC',
  ...times
}: z.infer<typeof filterSchema>): Pick<AuditFilter, 'since' | 'until'> {
  const now = Date.now();
  function read(field: 'since' | 'until' | 'during'): Span | undefined {
    const text = times[field];
    if (!text) return undefined;
    // As one end of a period, `2026-03-14 08:00-09:00` is a time with its offset.
    const mayBeHours = field === 'during' || !/\d{4}/.test(text);
    try {
      return (mayBeHours && parseHours(text, timeZone, now)) || parseSpan(text, timeZone, now);
    } catch (error) {
      throw error instanceof ReacherError ? new ReacherError(error.code, `${field}: ${error.message}`) : error;
    }
  }
  const during = read('during');
  if (during) {
    if (times.since || times.until)
      throw new ReacherError('invalid_input', 'during: give this, or a start and an end, not both');
    return { since: during.start, until: during.end > during.start ? during.end : undefined };
  }
  const [since, until] = [read('since')?.start, read('until')?.end];
  if (since && until && since >= until) {
    throw new ReacherError(
      'invalid_input',
      `since: ${since.toISOString()} is not before the end, ${until.toISOString()}`,
    );
  }
  return { since, until };
}
