import type { Decision, SshAction } from '../../core/action.js';
import { describeRule, type Rule, type RuleOn } from '../../core/rule.js';
import { answers, isNarrow, settle, stricter } from '../precedence.js';
import { type Effect, effectsOf, objectToQuoting, writeBeyond } from '../reads/effect.js';
import type { Command } from './command.js';
import { findTrespass, startsWithin, type Trespass } from './directories.js';
import { reachesOtherFiles, spelledOut } from './match-allow.js';
import { type Match, resembles } from './match-deny.js';
import { parsePattern } from './pattern.js';
import { quoted } from './quoted.js';
import { readCommands } from './read.js';

interface Matched {
  rule: RuleOn<'host'>;
  match: Match;
  /** Why an allow that covers only reads does not cover the command. */
  write?: string;
}

/** Judges each command of the line by the rules on its host and login; the strictest verdict stands. */
export function judgeCommands(action: SshAction, rules: readonly RuleOn<'host'>[]): Decision {
  const patterns = rules
    .toSorted((a, b) => a.id.localeCompare(b.id))
    .map((rule) => ({ rule, words: rule.target.command && parsePattern(rule.target.command, rule.effect) }));
  return [...effectsOf(readCommands(action))]
    .map(([command, effect]) => {
      const matched = patterns.map(({ rule, words }): Matched => {
        if (rule.target.reads) return matchReads(rule, effect);
        if (!words) return { rule, match: 'yes' };
        if (rule.effect !== 'allow') return { rule, match: resembles(words, command) };
        return matchAllow(rule, words, command, effect);
      });
      // A directory limit restricts, so it matches as generously as a deny does.
      const limits = patterns
        .filter(
          ({ rule, words }, index) =>
            rule.target.dirs && (matched[index]?.match !== 'no' || (words && resembles(words, command) !== 'no')),
        )
        .map(({ rule }) => rule);
      return [
        byRules(action, command, matched),
        ...byDoubt(command, matched),
        ...byDirectories(action, command, limits),
      ].reduce(stricter);
    })
    .reduce(stricter);
}

function matchReads(rule: RuleOn<'host'>, effect: Effect): Matched {
  const write = effect.write ?? (effect.sudo && !rule.target.sudo ? 'no rule allows reads with `sudo`' : undefined);
  return { rule, match: write ? 'no' : 'yes', write };
}

/** An allow whose own words are a read covers only reads: `sort` does not cover `sort -o f`, and `sort -o` does. */
function matchAllow(rule: RuleOn<'host'>, pattern: readonly string[], command: Command, effect: Effect): Matched {
  const own = spelledOut(pattern, command);
  if (own.length === 0 || reachesOtherFiles(own, command, rule.target.dirs !== undefined)) return { rule, match: 'no' };
  const write = objectToQuoting(command.line) ?? writeBeyond(own, command, effect);
  return { rule, match: write ? 'no' : 'yes', write };
}

function byRules({ host, login }: SshAction, command: Command, matched: Matched[]): Decision {
  const decision = settle(
    matched.filter(({ match }) => match === 'yes').map(({ rule }) => rule),
    `No rule allows ${quoted(command.text)} on ${host} as ${login}`,
  );
  if (decision.verdict === 'allow') return decision;
  const covers = decision.rule ? `, which covers ${quoted(command.text)}` : '';
  // Where a rule names the command, it would have had this verdict as a read too.
  const named = decision.rule && isNarrow(decision.rule);
  const write = named ? undefined : matched.find((it) => it.write)?.write;
  return { ...decision, reason: `${decision.reason}${covers}${write ? `. This counts as a write: ${write}` : ''}` };
}

function byDoubt(command: Command, matched: Matched[]): Decision[] {
  const isAnswered = (ask: Rule): boolean => matched.some(({ rule, match }) => match === 'yes' && answers(rule, ask));
  return matched
    .filter(({ rule, match }) => match === 'maybe' && !isAnswered(rule))
    .map(({ rule }) => ({
      verdict: 'ask',
      rule,
      adminApproval: rule.effect === 'deny' || rule.adminApproval,
      reason: `${describeRule(rule)}, and only running ${quoted(command.text)} would tell whether it does that`,
    }));
}

function byDirectories({ allowedDirs, cwd, os }: SshAction, command: Command, rules: RuleOn<'host'>[]): Decision[] {
  const limits: { dirs: readonly string[]; sentence: string; rule?: Rule }[] = [
    { dirs: allowedDirs, sentence: `SSH_ALLOWED_DIRS keeps commands within ${allowedDirs.join(', ')}` },
    ...rules.map((rule) => ({ dirs: rule.target.dirs ?? [], sentence: describeRule(rule), rule })),
  ];
  return limits.flatMap(({ dirs, sentence, rule }): Decision[] => {
    if (dirs.length === 0) return [];
    const trespass: Trespass | undefined =
      cwd && !startsWithin(cwd, dirs, os === 'windows') ? { path: cwd, why: 'outside' } : findTrespass(command, dirs);
    return trespass ? [{ verdict: 'deny', rule, reason: `${sentence}, and ${describeTrespass(trespass)}` }] : [];
  });
}

function describeTrespass({ path, why }: Trespass): string {
  if (why === 'unknown') return `only running ${quoted(path)} would tell where it leads: spell the path out`;
  return `${quoted(path)} ${why === 'outside' ? 'is outside' : 'may be outside: give an absolute path, or cwd'}`;
}
