import type { Access } from '../core/access.js';
import { whereOf } from '../core/action.js';
import { ReacherError } from '../core/errors.js';
import { inUtc } from '../core/formats/durations.js';
import { listNames } from '../core/ports/driver.js';
import { describeRule, describeTarget, type Rule, rulesOn } from '../core/rule.js';
import type { Judgement } from '../policy/decide.js';
import { rulesOnConnection } from '../policy/http.js';
import { openTargets } from '../policy/open.js';

/** Words a judgement other than allow as the error that the caller sees. */
export function refusal({ action, verdict, rule, reason }: Judgement, access: Access): ReacherError {
  const { rules } = access;
  if (action.kind === 'note') {
    return new ReacherError('denied', `Blocked: ${reason}`, { hint: 'Nothing was changed. Repeat the call to ask.' });
  }
  if (action.kind === 'http' && rulesOnConnection(action, rules).length === 0) {
    return new ReacherError('domain_not_allowed', 'Domain not allowed', {
      hint: `${whatIsOpen(rulesOn('connection', rules), access)} An admin can add a connection and a rule for it.`,
      fields: { url: action.url, hostname: action.hostname },
    });
  }
  const kind = ({ http: 'connection', ssh: 'host', site: 'site' } as const)[action.kind];
  const related = action.kind === 'http' ? rulesOnConnection(action, rules) : rulesOn(kind, rules);
  const hint =
    verdict === 'ask'
      ? `This came up during the call, too late for an approval. Make a call to ${whereOf(action)} itself to ask.`
      : `${whatIsOpen(related, access)} Only an admin can change the rules.`;
  return new ReacherError('denied', `Blocked: ${reason}`, {
    hint,
    fields: { blocked: true, reason, matched_rule: rule ? nameOf(rule) : null },
  });
}

/** A command rule goes by its pattern, as it is written in SSH_BLOCKED_COMMANDS. */
function nameOf(rule: Rule): string {
  return (rule.target.kind === 'host' && rule.target.command) || describeRule(rule);
}

function whatIsOpen(rules: readonly Rule[], access: Access): string {
  const open = [...new Set(openTargets(rules, access).map(describeTarget))];
  if (open.length === 0) return 'No rule opens anything of this kind to you.';
  const except = rules.some(({ effect }) => effect === 'deny') ? ', except what a rule denies' : '';
  return `You may: ${listNames(open, 600)}${except}.`;
}

export function refuseIfPaused({ pause }: Access): void {
  if (!pause) return;
  throw new ReacherError('paused', `Reacher was paused by ${pause.by} at ${inUtc(pause.at)}, so nothing was run`, {
    hint: 'Do not retry: tell the user. Only an admin can resume it.',
  });
}
