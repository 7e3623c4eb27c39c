import type { Decision, SshAction } from '../core/action.js';
import { ReacherError } from '../core/errors.js';
import { type Rule, type RuleOn, rulesOn } from '../core/rule.js';
import { judgeCommands } from './command/judge.js';
import { matchesGlob } from './glob.js';
import { isNarrow, settle } from './precedence.js';

export type HostIdentity = Pick<SshAction, 'host' | 'aliases' | 'tags' | 'via'>;

/** Whether some rule lets the member run something on a host, at least by asking. */
export function mayReachHost(host: HostIdentity, rules: readonly Rule[]): boolean {
  const onHost = rulesOn('host', rules).filter((rule) => matchesHost(rule, host));
  const barred = onHost.some(({ effect, target }) => effect === 'deny' && !target.command && !target.login);
  return !barred && onHost.some(({ effect }) => effect !== 'deny');
}

/** The command line is read only where a rule on commands or a directory limit can change the verdict. */
export function decideSsh(action: SshAction, allRules: readonly Rule[]): Decision {
  const rules = rulesOn('host', allRules).filter((rule) => matchesHost(rule, action) && matchesLogin(rule, action));
  const onWholeHost = settle(
    rules.filter((rule) => !isNarrow(rule)),
    `No rule allows commands on ${action.host} as ${action.login}`,
  );
  const barred = onWholeHost.rule?.effect === 'deny' || rules.every(({ effect }) => effect === 'deny');
  const limited = action.allowedDirs.length > 0 || rules.some(({ target }) => target.command || target.dirs);
  if (barred || !limited) return onWholeHost;
  try {
    return judgeCommands(action, rules);
  } catch (error) {
    if (!(error instanceof ReacherError)) throw error;
    return { verdict: 'deny', reason: error.message };
  }
}

function matchesHost({ effect, target }: RuleOn<'host'>, { host, aliases, tags, via }: HostIdentity): boolean {
  if (target.via && target.via !== via) return false;
  if (target.host.startsWith('tag:')) return tags.some((tag) => matchesGlob(target.host, `tag:${tag.toLowerCase()}`));
  const names = effect === 'allow' ? [host] : [host, ...aliases];
  return names.some((name) => matchesGlob(target.host, name.toLowerCase()));
}

function matchesLogin({ effect, target }: RuleOn<'host'>, { login, isDefaultLogin }: SshAction): boolean {
  if (effect === 'allow') return target.login === undefined ? isDefaultLogin : matchesGlob(target.login, login);
  return target.login === undefined || matchesGlob(target.login.toLowerCase(), login.toLowerCase());
}
