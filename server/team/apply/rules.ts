import { ReacherError } from '../../core/errors.js';
import { describeRule, type Rule } from '../../core/rule.js';
import { isSql, misspelling } from '../../policy/spelling.js';
import type { Db } from '../../store/engine/db.js';
import { allRules } from '../../store/rules.js';
import { type RuleDraft, writeRule } from '../rules/rule-input.js';
import { namedIn, noteOn, removeRule, storeRule } from '../rules/rules.js';
import type { TeamFile } from './file.js';
import { meantRules } from './meant-rules.js';
import type { Pass } from './pass.js';

const keyOf = (rule: RuleDraft): string => JSON.stringify(writeRule(rule));

/** The stored rules, but for timed ones from approvals and those on a member's own connection, whose name has a `~`. */
export async function teamRules(db: Db): Promise<Rule[]> {
  return (await allRules(db)).filter(
    ({ target, answersOnly }) => !answersOnly && (target.kind !== 'connection' || !target.connection.includes('~')),
  );
}

export async function pruneRules(pass: Pass, { rules }: TeamFile): Promise<void> {
  const named = await namedIn(pass.context);
  const wanted = new Set(rules?.flatMap((entry) => meantRules(entry, named)).map(keyOf));
  for (const rule of await teamRules(pass.context.db)) {
    if (wanted.has(keyOf(rule))) continue;
    // A file that is behind must not undo what was done in an emergency.
    if (rules && rule.until) pass.report('keep', 'rule', describeRule(rule), ['it ends by itself']);
    else await pass.extra('rule', describeRule(rule), rules, () => pass.perform(removeRule, { id: rule.id }));
  }
}

export async function applyRules(pass: Pass, { rules }: TeamFile): Promise<void> {
  const present = new Set((await allRules(pass.context.db)).filter(({ answersOnly }) => !answersOnly).map(keyOf));
  const named = await namedIn(pass.context);
  await pass.each('rules', rules, async (entry) => {
    for (const rule of meantRules(entry, named)) {
      if (present.has(keyOf(rule)) || (rule.until && rule.until <= new Date())) continue;
      present.add(keyOf(rule));
      // An earlier release stored and exported SQL as a command, and no spelling of it would work.
      const asWritten = rule.target.kind === 'host' && isSql(rule.target.command);
      pass.steps.push(noteOn(await storeRule(pass.context, rule, { named, isNew: true, asWritten }), 'rule.add'));
      pass.report(
        'add',
        'rule',
        describeRule(rule),
        rule === entry && !asWritten ? [] : [`in the file, ${misspelling(entry, named)}`],
      );
    }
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
  const lost = before.find(({ id, until }) => !until && !left.has(id));
  if (!lost) return;
  const named = await namedIn(pass.context);
  const index = file.rules?.findIndex((entry) => meantRules(entry, named).map(keyOf).includes(keyOf(lost)));
  await pass.at(index === undefined ? [section] : ['rules', index], async () => {
    throw new ReacherError('conflict', `Pruning ${section} would also remove the rule "${describeRule(lost)}"`, {
      hint: 'List what the rule names, or have a rules section without that rule.',
    });
  });
}
