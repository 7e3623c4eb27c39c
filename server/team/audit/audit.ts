import { z } from 'zod';
import { SHOWN_OUTCOMES } from '../../core/audit.js';
import { ReacherError } from '../../core/errors.js';
import { choice, omissible } from '../../core/input.js';
import { isAdmin } from '../../core/member.js';
import { givenSchema, outputSchema } from '../../core/ports/transcripts.js';
import { lastStarts } from '../../core/wall-clock.js';
import { countByOutcome } from '../../store/audit/counts.js';
import { auditRow, type Found, searchAudit } from '../../store/audit/search.js';
import { hasTranscript, readTranscript } from '../../store/audit/transcripts.js';
import { type Context, query } from '../operation.js';
import { notFound } from '../subject.js';
import { eventOf, eventSchema } from './event.js';
import { streamAudit } from './export.js';
import { auditedMember, filterOf, filterSchema, rangeOf } from './filter.js';

const rowId = z.coerce.number().int().positive();

export const listAudit = query({
  name: 'audit.list',
  summary: 'Search the audit log, newest first',
  route: 'GET /audit',
  who: 'member',
  input: filterSchema.extend({
    before: omissible(rowId).describe("The id of the last page's last row"),
    limit: z.coerce.number().int().min(1).max(10_000).default(1_000),
  }),
  output: z.array(eventSchema),
  async read(context, input) {
    const before = input.before ? (await visibleRow(context, input.before)).row : undefined;
    return (await searchAudit(context.db, { ...(await filterOf(context, input)), before }, input.limit)).map(eventOf);
  },
});

export const showAudit = query({
  name: 'audit.show',
  summary: 'Show one row of the audit log',
  route: 'GET /audit/rows/:id',
  who: 'member',
  input: z.object({ id: rowId }),
  output: eventSchema.extend({ hasTranscript: z.boolean() }),
  async read(context, { id }) {
    const event = eventOf(await visibleRow(context, id));
    return { ...event, hasTranscript: event.kind === 'call' && (await hasTranscript(context.db, event.callId ?? '')) };
  },
});

export const showTranscript = query({
  name: 'audit.transcript',
  summary: "Read what a call's command was given and printed, if the team keeps that. The reading is recorded",
  route: 'GET /audit/rows/:id/transcript',
  who: 'member',
  input: z.object({ id: rowId }),
  output: givenSchema.extend({ hosts: z.array(outputSchema), expiresAt: z.date() }),
  async read(context, { id }) {
    const { kind, callId, member, target } = (await visibleRow(context, id)).row;
    const transcript = kind === 'call' && callId && (await readTranscript(context.db, context.vault, callId));
    if (!transcript) {
      throw new ReacherError('not_found', `Audit row ${id} has no transcript`, {
        hint: 'Commands have one only while the team keeps their output, and until it expires.',
      });
    }
    const detail = { row: id, summary: `Read the transcript of a call by ${member}` };
    await context.record({ callId, target: target ?? undefined, detail });
    return transcript;
  },
});

export const readPeriod = query({
  name: 'audit.period',
  summary: 'Say which period the times of a search stand for',
  who: 'member',
  input: filterSchema,
  output: z.object({ since: z.date().optional(), until: z.date().optional() }),
  read: async (_context, input) => rangeOf(input),
});

export const countCalls = query({
  name: 'audit.counts',
  summary: 'Count recent calls by outcome, for each day or hour, oldest first',
  route: 'GET /audit/counts',
  who: 'member',
  input: filterSchema.pick({ member: true, timeZone: true }).extend({
    per: choice(['day', 'hour']).default('day'),
    buckets: z.coerce.number().int().min(1).max(168).default(14),
  }),
  output: z.array(
    z.object({ start: z.date(), total: z.number(), outcomes: z.record(z.enum(SHOWN_OUTCOMES), z.number()) }),
  ),
  async read(context, { member, per, buckets, timeZone = 'UTC' }) {
    const starts = lastStarts(per, buckets, timeZone, Date.now());
    return countByOutcome(context.db, starts, await auditedMember(context, member));
  },
});

export const exportAudit = query({
  name: 'audit.export',
  summary: 'Stream every row that a search finds, newest first, as JSON Lines or CSV',
  route: 'GET /audit/export',
  who: 'member',
  input: filterSchema.extend({ format: choice(['jsonl', 'csv']).default('jsonl') }),
  output: z.custom<Response>((value) => value instanceof Response),
  async read(context, input) {
    const filter = await filterOf(context, input);
    await context.record({ detail: { ...filter, format: input.format } });
    return streamAudit(context.db, filter, input.format);
  },
});

async function visibleRow({ actor, db }: Context, id: number): Promise<Found> {
  const found = await auditRow(db, id);
  if (found && (isAdmin(actor) || found.row.member === actor.member?.email)) return found;
  throw notFound(`audit row ${id}`, 'audit');
}
