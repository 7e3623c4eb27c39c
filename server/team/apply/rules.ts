import { ReacherError } from '../../core/errors.js';
import { describeRule, type Rule } from '../../core/rule.js';
import type { Db } from '../../store/engine/db.js';
import { allRules } from '../../store/rules.js';
import type { RuleDraft } from '../rules/rule-input.js';
import { addRule, removeRule } from '../rules/rules.js';
import { writeRule } from './entries.js';
import type { TeamFile } from './file.js';
import type { Run } from './pass.js';

const keyOf = (rule: RuleDraft): string => JSON.stringify(writeRule(rule));

/** The stored rules, but for those on a member's own connection, whose names alone have a `~`. */
export async function teamRules(db: Db): Promise<Rule[]> {
  return (await allRules(db)).filter(({ target }) => target.kind !== 'connection' || !target.connection.includes('~'));
}

export async function pruneRules(run: Run, { rules }: TeamFile): Promise<void> {
  const wanted = new Set(rules?.map(keyOf));
  for (const rule of await teamRules(run.context.db)) {
    if (wanted.has(keyOf(rule))) continue;
    await run.extra('rule', describeRule(rule), rules, () => run.perform(removeRule, { id: rule.id }));
  }
}

export async function applyRules(run: Run, { rules }: TeamFile): Promise<void> {
  const present = new Set((await allRules(run.context.db)).map(keyOf));
  await run.each('rules', rules, async (rule) => {
    if (present.has(keyOf(rule))) return;
    present.add(keyOf(rule));
    run.report('add', 'rule', (await run.perform(addRule, rule)).sentence);
  });
}

/** Prunes a section, and fails if that takes along a rule that is meant to stay. */
export async function sparingRules(
  run: Run,
  file: TeamFile,
  section: keyof TeamFile,
  prune: (run: Run, file: TeamFile) => Promise<void>,
): Promise<void> {
  const before = await teamRules(run.context.db);
  await prune(run, file);
  const left = new Set((await teamRules(run.context.db)).map(({ id }) => id));
  const lost = before.find(({ id }) => !left.has(id));
  if (!lost) return;
  const index = file.rules?.findIndex((rule) => keyOf(rule) === keyOf(lost));
  await run.at(index === undefined ? [section] : ['rules', index], async () => {
    throw new ReacherError('conflict', `Pruning ${section} would also remove the rule "${describeRule(lost)}"`, {
      hint: 'List what the rule names, or have a rules section without that rule.',
    });
  });
}
