import { z } from 'zod';
import { detailOfHosts, SHOWN_OUTCOMES } from '../../core/audit.js';
import { isObject } from '../../core/formats/json.js';
import type { Found } from '../../store/audit/search.js';

const text = z.string().nullable();

/** What the log shows of one thing that happened: a call's two rows are one event. */
export const eventSchema = z.object({
  id: z.number(),
  at: z.date(),
  kind: z.string(),
  action: z.string(),
  callId: text,
  member: text,
  client: text,
  target: text,
  tags: text,
  verdict: text,
  rule: text,
  outcome: z.enum(SHOWN_OUTCOMES),
  durationMs: z.number().nullable(),
  detail: z.record(z.string(), z.unknown()),
});
export type AuditEvent = z.infer<typeof eventSchema>;

export function eventOf({
  row: { chain: _chain, seq: _seq, hash: _hash, words: _words, ...row },
  result,
  hosts,
  decision,
}: Found): AuditEvent {
  return {
    ...row,
    outcome: decision?.outcome ?? (result ?? row).outcome ?? (hosts ? 'running' : 'unknown'),
    durationMs: (result ?? row).durationMs,
    detail: {
      ...detailOf(row.detail),
      ...detailOf(result?.detail),
      ...(hosts && detailOfHosts(hosts)),
      ...(decision?.by && { decided_by: decision.by }),
    },
  };
}

/** A row that was tampered with must not take the list down with it. */
function detailOf(json: string | null | undefined): Record<string, unknown> {
  try {
    const detail: unknown = JSON.parse(json ?? '{}');
    return isObject(detail) ? detail : { unreadable: json };
  } catch {
    return { unreadable: json };
  }
}
