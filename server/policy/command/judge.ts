import type { Decision, SshAction } from '../../core/action.js';
import { visible } from '../../core/formats/text.js';
import { describeRule, type Rule, type RuleOn } from '../../core/rule.js';
import { settle, stricter } from '../precedence.js';
import type { Command } from './command.js';
import { findTrespass, startsWithin, type Trespass } from './directories.js';
import { allows } from './match-allow.js';
import { type Match, resembles } from './match-deny.js';
import { parsePattern } from './pattern.js';
import { readCommands } from './read.js';

const MAX_QUOTED = 200;

interface Matched {
  rule: RuleOn<'host'>;
  match: Match;
}

/** Judges each command of the line by the rules on its host and login; the strictest verdict stands. */
export function judgeCommands(action: SshAction, rules: readonly RuleOn<'host'>[]): Decision {
  const patterns = rules
    .toSorted((a, b) => a.id.localeCompare(b.id))
    .map((rule) => ({ rule, words: rule.target.command && parsePattern(rule.target.command, rule.effect) }));
  return readCommands(action)
    .map((command) => {
      const matched = patterns.map(({ rule, words }): Matched => {
        if (!words) return { rule, match: 'yes' };
        if (rule.effect !== 'allow') return { rule, match: resembles(words, command) };
        return { rule, match: allows(words, command) ? 'yes' : 'no' };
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

function byRules({ host, login }: SshAction, command: Command, matched: Matched[]): Decision {
  const decision = settle(
    matched.filter(({ match }) => match === 'yes').map(({ rule }) => rule),
    `No rule allows ${quoted(command.text)} on ${host} as ${login}`,
  );
  if (decision.verdict === 'allow' || !decision.rule) return decision;
  return { ...decision, reason: `${decision.reason}, which covers ${quoted(command.text)}` };
}

function byDoubt(command: Command, matched: Matched[]): Decision[] {
  return matched
    .filter(({ match }) => match === 'maybe')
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

function quoted(text: string): string {
  const [line = ''] = text.trim().split('\n', 1);
  // Only whole words: half of a secret would escape the scrubber.
  const shown = line.length > MAX_QUOTED ? line.slice(0, line.lastIndexOf(' ', MAX_QUOTED) + 1) : line;
  return `\`${visible(shown)}${shown.length < text.trim().length ? '…' : ''}\``;
}
