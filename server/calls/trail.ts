import type { Premise } from '../core/access.js';
import { type Action, diffIn, whatOf, whereOf } from '../core/action.js';
import { type AuditEntry, type CallLog, detailOfHosts, notesOf, type Outcome, outcomeOfHosts } from '../core/audit.js';
import { ReacherError } from '../core/errors.js';
import type { Log } from '../core/services.js';
import type { Arguments, Result, Tool } from '../core/tool.js';
import type { Judgement } from '../policy/decide.js';
import type { Floods } from './floods.js';
import type { OpenCall } from './open-call.js';
import { redact, redactText } from './redact.js';

const MAX_FURTHER = 50;
const MAX_LOGGED_NAME = 64;
/** An action gets more room than other text, so that a long script is on record. */
const MAX_ACTION_CHARS = 16_000;

/** What is known of a call so far. The pipeline fills it in as it goes. */
export interface Facts {
  name: string;
  client: string;
  input: Arguments;
  tool?: Tool;
  actions?: readonly Action[];
  judgement?: Judgement;
  approval?: { id: string; by: string | null };
  /** Set on a read that is made for a diff, to the id of the call that wants to write. */
  diffFor?: string;
}

/**
 * A call's audit rows: one before it runs and one after, or a single row if it never runs. For a call that leaves jobs
 * running, the second is written when the last of them ends (store/audit/open-calls.ts).
 */
export interface Trail {
  /** Throws when the row cannot be written, and then nothing may run. */
  begin(): Promise<void>;
  /** Begins only if the premise still holds, and says whether it did. If not, nothing may run. */
  beginIf(premise: Premise): Promise<boolean>;
  /** A second end is ignored. It never throws: without this row, the log shows the outcome as unknown. */
  end(outcome: Outcome, result: Result): Promise<void>;
}

/** What the metrics count. */
export interface Meter {
  ended(tool: string, outcome: Outcome, ms: number): void;
  rowLost(): void;
}

interface Dependencies {
  audit: CallLog;
  floods: Floods;
  meter: Meter | undefined;
  log: Log;
}

export function startTrail(call: OpenCall, facts: Facts, { audit, floods, meter, log }: Dependencies): Trail {
  const startedAt = performance.now();
  const hide = (text: string): string => redactText(text, call.scrub);
  const hideDiff = (diff?: string): string | undefined => diff && redactText(diff, call.scrub, MAX_ACTION_CHARS);
  const listOf = (names: string[]): string | undefined => [...new Set(names)].join(', ') || undefined;
  const member = call.access.member.email;
  let begunAt: Date | undefined;
  let ended = false;

  function callRow(): AuditEntry {
    const { name, client, input, tool, actions = [], judgement, approval } = facts;
    // A name that an admin gave is no secret, and no member may hide their target by storing its name as one.
    const isNamed = (action: Action): boolean =>
      action.kind === 'http' ? action.connection !== null : action.kind !== 'site' && judgement?.verdict !== 'deny';
    return {
      kind: 'call',
      action: tool?.name ?? hide(name),
      callId: call.id,
      member,
      client,
      target:
        listOf(actions.map((action) => (isNamed(action) ? whereOf(action) : hide(whereOf(action))))) ??
        notesOf(call).about?.target,
      tags: listOf(actions.flatMap((action) => (action.kind === 'ssh' ? action.tags.map((tag) => `tag:${tag}`) : []))),
      verdict: judgement?.verdict,
      rule: judgement && hide(judgement.reason),
      detail: {
        // A tool knows which of its arguments are sensitive, so without the tool only their names are kept.
        input: redact(tool ? (tool.recorded?.(input) ?? input) : Object.keys(input), call.scrub),
        // The path and the command are the rules' view of it, which the input alone may not show.
        action: judgement && redact(judgement.action, call.scrub, MAX_ACTION_CHARS),
        diff: hideDiff(diffIn(actions)),
        for_diff_of: facts.diffFor,
        summary: notesOf(call).about?.summary,
        job: notesOf(call).about?.job,
        rule_id: judgement?.rule?.id,
        approval: approval?.id,
        approved_by: approval?.by,
      },
    };
  }

  function refuseToRun(cause: unknown): never {
    meter?.rowLost();
    log.error({ err: cause, call: call.id }, 'the audit row could not be written');
    throw new ReacherError('unavailable', 'The audit log cannot be written, so nothing was run', {
      hint: 'Try again shortly. If it lasts, an admin should check the database.',
    });
  }

  return {
    async begin() {
      const at = new Date();
      await audit.append({ ...callRow(), at }).catch(refuseToRun);
      begunAt = at;
    },
    async beginIf(premise) {
      const at = new Date();
      if (await audit.appendIf({ ...callRow(), at }, premise).catch(refuseToRun)) begunAt = at;
      return begunAt !== undefined;
    },
    async end(told, { code, status, exitCode, approval_url }) {
      if (ended) return;
      ended = true;
      const durationMs = Math.round(performance.now() - startedAt);
      const { hosts = [], own, askedIn, diff } = notesOf(call);
      const onHosts = outcomeOfHosts(hosts);
      const outcome = own?.outcome ?? (told === 'failed' && onHosts === 'unknown' ? onHosts : told);
      const row: AuditEntry = begunAt
        ? { at: begunAt, kind: 'outcome', action: facts.name, callId: call.id, member }
        : callRow();
      const further = call.further.slice(0, MAX_FURTHER).map((action) => hide(whatOf(action)).slice(0, 300));
      const detail = {
        ...row.detail,
        ...(own?.detail ?? { code, status, exitCode, ...detailOfHosts(hosts) }),
        ...(diff && { diff: hideDiff(diff) }),
        approval_url,
        further: further.length > 0 ? further : undefined,
        // A search relies on this being the last key.
        asked_in: askedIn,
      };
      const tool = facts.tool?.name ?? hide(facts.name).slice(0, MAX_LOGGED_NAME);
      log.info({ call: call.id, tool, outcome, code, ms: durationMs }, 'call');
      meter?.ended(facts.name, outcome, durationMs);
      // A call that only read is on record already, and a crash could cost no more than how it ended.
      const lingers = begunAt !== undefined && ![...call.cleared, ...call.further].some(({ writes }) => writes);
      const entry = { ...row, outcome, durationMs, detail, lingers };
      if (onHosts === 'running' || floods.absorbs(entry)) return;
      const written = audit.append(entry).catch((err: unknown) => {
        meter?.rowLost();
        log.error({ err, call: call.id }, "the call's outcome could not be recorded");
      });
      if (!lingers) await written;
    },
  };
}
