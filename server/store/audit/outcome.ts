import { type SQL, sql } from 'drizzle-orm';

// What a row of `audit` shows as its outcome. Rows never change, so later rows and open calls supply it.

/** A repeated call names the call that first asked, as the last key of its detail, where no input can stand. */
const ASKED_IN = sql`coalesce(substring(audit.detail from '"asked_in":"([0-9a-f-]+)"}$'), audit.call_id)`;

/** The latest decision on the approval that a row asked for. */
export const decisionOn = (column: SQL): SQL => sql`(select ${column} from audit decided
  where decided.call_id = ${ASKED_IN}
    and decided.kind = 'approval' and decided.outcome = 'ok' and decided.at >= audit.at
  order by decided.id desc limit 1)`;

/** Null while somebody can still decide. */
export const DECISION = sql`coalesce(
  ${decisionOn(sql`case decided.action when 'approval.deny' then 'denied' else 'approved' end`)},
  case when audit.kind = 'call' and ${ASKED_IN} not in (select call_id from approvals where expires_at > now())
    then 'expired' end)`;

/** With `host`, the outcome of a call that ran on several is the one that it had there. */
export function shownOutcome(host?: string): SQL {
  const afterHost = sql`split_part(ended.detail, ${`{"host":${JSON.stringify(host ?? '')},`}, 2)`;
  const there = host ? sql`nullif(split_part(split_part(${afterHost}, '"outcome":"', 2), '"', 1), '')` : sql`null`;
  return sql`coalesce(
    case audit.outcome when 'pending' then ${DECISION} end,
    audit.outcome,
    (select coalesce(${there}, ended.outcome) from audit ended
      where ended.call_id = audit.call_id and ended.kind = 'outcome' limit 1),
    (select 'running' from open_calls where open_calls.call_id = audit.call_id),
    'unknown')`;
}
