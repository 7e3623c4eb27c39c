import type { Decision, SshAction } from '../core/action.js';
import { ReacherError } from '../core/errors.js';
import type { HostIdentity } from '../core/host.js';
import { opens, type Rule, type RuleOn, rulesOn } from '../core/rule.js';
import { judgeCommands } from './command/judge.js';
import { indexByGlob, matchesGlob } from './glob.js';
import { oncePer } from './memo.js';
import { isNarrow, settle } from './precedence.js';
import { effectOfLine } from './reads/effect.js';

type Login = Pick<SshAction, 'login' | 'isDefaultLogin'>;

/** A list of hosts is judged one by one, which must not cost the number of hosts times the number of rules. */
const indexOf = oncePer((rules: readonly Rule[]) => indexByGlob(rulesOn('host', rules), ({ target }) => target.host));

/** Rules that differ only in their commands open the same hosts, so one can stand for them all. */
const unlikeInReach = oncePer((rules: readonly Rule[]): Rule[] => {
  const reachOf = ({ effect, answersOnly, target: { host, via, login, command } }: RuleOn<'host'>): string =>
    JSON.stringify([effect, answersOnly, host, via, login, !command]);
  return [...new Map(rulesOn('host', rules).map((rule) => [reachOf(rule), rule])).values()];
});

/** Whether some rule lets the member run something on a host, at least by asking: with that login, or else with any. */
export function mayReachHost(host: HostIdentity, rules: readonly Rule[], login?: Login): boolean {
  const onHost = rulesThere(host, login, unlikeInReach(rules));
  const barred = onHost.some(({ effect, target }) => effect === 'deny' && !target.command && (login || !target.login));
  return !barred && onHost.some((rule) => opens(rule) && !(login && onlyTightens(rule, login)));
}

/** Equal for actions that are sure to get the same verdict, so that a line for many hosts is judged once. */
export function likenessOf(action: SshAction, allRules: readonly Rule[]): string {
  const { command, cwd, os, shell, allowedDirs } = action;
  const terms = rulesThere(action, action, allRules).map((rule) => {
    const { effect, adminApproval, until, answersOnly, byOtherAdmin, target } = rule;
    const standing = [effect, adminApproval, Boolean(until), answersOnly, byOtherAdmin, onlyTightens(rule, action)];
    return JSON.stringify([standing, { ...target, host: undefined, login: undefined }]);
  });
  return JSON.stringify([os, shell, cwd, allowedDirs, [...new Set(terms)].sort()]) + command;
}

/** Whether a line counts as a write. One that reads behind `sudo` does, unless a rule there allows reads with it. */
export function sshWrites(action: Omit<SshAction, 'writes'>, rules: readonly Rule[]): boolean {
  const { write, sudo } = effectOfLine(action);
  return write !== undefined || (sudo && !rulesThere(action, action, rules).some(({ target }) => target.sudo));
}

export function decideSsh(action: SshAction, allRules: readonly Rule[]): Decision {
  const rules = rulesThere(action, action, allRules);
  const opening = rules.filter((rule) => !onlyTightens(rule, action));
  const decision = decideBy(action, opening);
  return decision.verdict === 'deny' || opening.length === rules.length ? decision : decideBy(action, rules);
}

/** Each command is judged only where a narrow rule or a directory limit can change the verdict. */
function decideBy(action: SshAction, rules: readonly RuleOn<'host'>[]): Decision {
  const onWholeHost = settle(
    rules.filter((rule) => !isNarrow(rule)),
    `No rule allows commands on ${action.host} as ${action.login}`,
  );
  const barred = onWholeHost.rule?.effect === 'deny' || rules.every(({ effect }) => effect === 'deny');
  const limited = action.allowedDirs.length > 0 || rules.some(({ target }) => target.command || target.dirs);
  if (barred || !(limited || rules.some(isNarrow))) return onWholeHost;
  try {
    return judgeCommands(action, rules);
  } catch (error) {
    if (!(error instanceof ReacherError)) throw error;
    // A line that is too large to judge is no read, and only a rule on commands or directories needs to know more.
    return limited ? { verdict: 'deny', reason: error.message } : onWholeHost;
  }
}

function rulesThere(host: HostIdentity, login: Login | undefined, rules: readonly Rule[]): RuleOn<'host'>[] {
  const names = [host.host, ...host.aliases, ...host.tags.map((tag) => `tag:${tag}`)].map((it) => it.toLowerCase());
  return indexOf(rules)(names).filter((rule) => matchesHost(rule, host) && (!login || matchesLogin(rule, login)));
}

export function matchesHost({ effect, target }: RuleOn<'host'>, { host, aliases, tags, via }: HostIdentity): boolean {
  if (target.via && target.via !== via) return false;
  if (target.host.startsWith('tag:')) return tags.some((tag) => matchesGlob(target.host, `tag:${tag.toLowerCase()}`));
  const names = effect === 'allow' ? [host] : [host, ...aliases];
  return names.some((name) => matchesGlob(target.host, name.toLowerCase()));
}

/** An ask tightens every login that a deny would match, but opens only those that an allow would. */
function onlyTightens(rule: RuleOn<'host'>, login: Login): boolean {
  return rule.effect === 'ask' && !opensLogin(rule, login);
}

function opensLogin({ target }: RuleOn<'host'>, { login, isDefaultLogin }: Login): boolean {
  return target.login === undefined ? isDefaultLogin : matchesGlob(target.login, login);
}

function matchesLogin(rule: RuleOn<'host'>, { login, isDefaultLogin }: Login): boolean {
  const { effect, target } = rule;
  if (effect === 'allow') return opensLogin(rule, { login, isDefaultLogin });
  const glob = target.login?.toLowerCase() ?? '*';
  return accountsOf(login.toLowerCase()).some((account) => matchesGlob(glob, account));
}

/** Tailscale SSH drops `+password`, sshd with SELinux `/role`, and Windows takes `domain\name` and `name@domain`. */
function accountsOf(login: string): string[] {
  const bare = login.replace(/\+password$|\/.*/, '');
  return [login, bare, bare.replace(/^.*\\/, '').replace(/@.*/, '')];
}
