import { z } from 'zod';
import { emailSchema } from '../core/member.js';
import { searchAudit } from '../store/audit-search.js';
import { query } from './operation.js';
import { scopeOf } from './subject.js';

const text = z.string().nullable();

export const listAudit = query({
  name: 'audit.list',
  summary: 'Search the audit log, newest first',
  route: 'GET /audit',
  who: 'member',
  input: z.object({
    member: emailSchema.optional(),
    before: z.coerce.number().int().positive().optional(),
    limit: z.coerce.number().int().min(1).max(10_000).default(1_000),
  }),
  output: z.array(
    z.object({
      id: z.number(),
      at: z.date(),
      kind: z.string(),
      action: z.string(),
      callId: text,
      member: text,
      client: text,
      target: text,
      verdict: text,
      rule: text,
      outcome: z.string(),
      durationMs: z.number().nullable(),
      detail: z.record(z.string(), z.unknown()),
    }),
  ),
  async read(context, filter) {
    const rows = await searchAudit(context.db, { ...filter, member: (await scopeOf(context, filter.member))?.email });
    return rows.map(({ row: { chain: _chain, seq: _seq, hash: _hash, ...row }, result }) => ({
      ...row,
      outcome: (result ?? row).outcome ?? 'unknown',
      durationMs: (result ?? row).durationMs,
      detail: { ...JSON.parse(row.detail ?? '{}'), ...JSON.parse(result?.detail ?? '{}') },
    }));
  },
});
