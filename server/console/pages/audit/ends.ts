import { z } from 'zod';
import { type HostEnd, hostEndSchema } from '../../../core/audit.js';
import type { AuditEvent } from '../../../team/audit/event.js';

const MAX_NAMED = 3;
const CODE_WORDS: Record<string, string> = { job_stopped: 'stopped', timeout: 'timed out' };

/** Empty unless the call ran on several hosts. */
export function hostsOf({ detail }: AuditEvent): HostEnd[] {
  return z.array(hostEndSchema).safeParse(detail.hosts).data ?? [];
}

export function wordsFor({ code, exitCode, signal, unconfirmed }: Partial<HostEnd>): string {
  const cause = signal
    ? `ended by ${signal}`
    : exitCode
      ? `exit code ${exitCode}`
      : code && (CODE_WORDS[code] ?? code.replaceAll('_', ' '));
  return [cause, unconfirmed && 'not confirmed: it may still be running'].filter(Boolean).join(', ');
}

/** A few words on how a call ended, to follow its outcome. */
export function endOf(event: AuditEvent): string {
  const { outcome, detail } = event;
  if (typeof detail.decided_by === 'string') return `by ${detail.decided_by}`;
  const hosts = hostsOf(event);
  if (hosts.length === 0) {
    const end = hostEndSchema.partial().safeParse({ ...detail, host: undefined, outcome: undefined }).data;
    return end && (outcome === 'failed' || outcome === 'unknown') ? wordsFor(end) : '';
  }
  const names = hosts.filter((it) => it.outcome === outcome).map(({ host }) => host);
  if (names.length === hosts.length) return `on all ${hosts.length} hosts`;
  const named = names.length > 0 && names.length <= MAX_NAMED ? `: ${names.join(', ')}` : '';
  return `on ${names.length} of ${hosts.length} hosts${named}`;
}
