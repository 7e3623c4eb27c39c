import { ReacherError } from '../../core/errors.js';
import { describeRule, type Rule } from '../../core/rule.js';
import type { Db } from '../../store/engine/db.js';
import { allRules } from '../../store/rules.js';
import { type RuleDraft, writeRule } from '../rules/rule-input.js';
import { addRule, removeRule } from '../rules/rules.js';
import type { TeamFile } from './file.js';
import type { Pass } from './pass.js';

const keyOf = (rule: RuleDraft): string => JSON.stringify(writeRule(rule));

/** The stored rules, but for those on a member's own connection, whose names alone have a `~`. */
export async function teamRules(db: Db): Promise<Rule[]> {
  return (await allRules(db)).filter(({ target }) => target.kind !== 'connection' || !target.connection.includes('~'));
}

export async function pruneRules(pass: Pass, { rules }: TeamFile): Promise<void> {
  const wanted = new Set(rules?.map(keyOf));
  for (const rule of await teamRules(pass.context.db)) {
    if (wanted.has(keyOf(rule))) continue;
    await pass.extra('rule', describeRule(rule), rules, () => pass.perform(removeRule, { id: rule.id }));
  }
}

export async function applyRules(pass: Pass, { rules }: TeamFile): Promise<void> {
  const present = new Set((await allRules(pass.context.db)).map(keyOf));
  await pass.each('rules', rules, async (rule) => {
    if (present.has(keyOf(rule))) return;
    present.add(keyOf(rule));
    pass.report('add', 'rule', (await pass.perform(addRule, rule)).sentence);
  });
}

/** Prunes a section, and fails if that takes along a rule that is meant to stay. */
export async function sparingRules(
  pass: Pass,
  file: TeamFile,
  section: keyof TeamFile,
  prune: (pass: Pass, file: TeamFile) => Promise<void>,
): Promise<void> {
  const before = await teamRules(pass.context.db);
  await prune(pass, file);
  const left = new Set((await teamRules(pass.context.db)).map(({ id }) => id));
  const lost = before.find(({ id }) => !left.has(id));
  if (!lost) return;
  const index = file.rules?.findIndex((rule) => keyOf(rule) === keyOf(lost));
  await pass.at(index === undefined ? [section] : ['rules', index], async () => {
    throw new ReacherError('conflict', `Pruning ${section} would also remove the rule "${describeRule(lost)}"`, {
      hint: 'List what the rule names, or have a rules section without that rule.',
    });
  });
}
