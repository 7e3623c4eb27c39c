import type { Action, NoteAction } from '../../core/action.js';
import type { ApprovalRequest } from '../../core/approval.js';
import type { Rule } from '../../core/rule.js';
import { decide, type Judgement } from '../../policy/decide.js';
import { judgedMethods } from '../../policy/http.js';
import { kindOfPath, kindsOfCommand } from '../../policy/kind.js';
import { misspelling, namedBy } from '../../policy/spelling.js';
import { type FlatRule, type RuleDraft, ruleInputSchema } from './rule-input.js';

/** Nobody can be expected to read more rules than this for one command line. */
const MAX_KINDS = 8;

type Fields = Partial<Record<keyof FlatRule, unknown>>;

/** A member's waiting call, and the rules that name them. */
export interface Asked {
  member: string;
  request: ApprovalRequest;
  rules: readonly Rule[];
}

/** The narrowest lasting rules under which the call would run unasked. */
export function alwaysRules(asked: Asked): RuleDraft[] {
  return rulesFor(asked, (judgement) => [thisCall(judgement)], {});
}

/** The rules that answer asks about the same kind of call on the same targets. The caller gives them their end. */
export function timedRules(asked: Asked, byOtherAdmin: boolean): RuleDraft[] {
  const drafts = rulesFor(asked, ({ action }) => sameKind(action), {
    until: new Date(),
    answersOnly: true,
    byOtherAdmin,
  });
  return drafts.map((draft) => ({ ...draft, answersOnly: true }));
}

/** Gives none where the rules would lose to an ask, would hold a secret, or would be read as a wider pattern than is meant. */
function rulesFor(
  { member, request, rules }: Asked,
  fieldsOf: (judgement: Judgement) => Fields[],
  standing: Partial<Rule>,
): RuleDraft[] {
  if (request.sensitive) return [];
  const offered = new Map<string, RuleDraft>();
  for (const action of request.actions) {
    const judgement = decide(action, rules);
    if (judgement.verdict === 'allow') continue;
    // No rule applies to stored notes.
    if (action.kind === 'note') return [];
    if (judgement.verdict === 'deny' || literalsOf(action).includes('*')) return [];
    // A rule on the method and path of such a request would cover every other operation too.
    if (action.kind === 'http' && action.operation) return [];
    // A write that is sent as GET is judged as POST, and a rule for that would open the real POST too.
    if (action.kind === 'http' && !judgedMethods(action).includes(action.method)) return [];
    const suffice = (drafts: RuleDraft[]): boolean => {
      const added = drafts.map((draft): Rule => ({ ...draft, id: 'offered', source: 'store', ...standing }));
      return decide(action, [...rules, ...added]).verdict === 'allow';
    };
    let drafts = fieldsOf(judgement)
      .flatMap((fields) => ruleInputSchema.safeParse({ effect: 'allow', member, ...fields }).data ?? [])
      .filter((draft) => !misspelling(draft, namedBy([], [])));
    if (drafts.length > MAX_KINDS || !suffice(drafts)) return [];
    // The commands of a line that run unasked already need no rule.
    for (const draft of drafts) {
      const others = drafts.filter((it) => it !== draft);
      if (suffice(others)) drafts = others;
    }
    for (const draft of drafts) offered.set(JSON.stringify(draft), draft);
  }
  return [...offered.values()];
}

function thisCall({ action, rule }: Judgement): Fields {
  if (action.kind !== 'ssh') return exactly(action);
  return { ...exactly(action), dirs: rule?.target.kind === 'host' ? rule.target.dirs : undefined };
}

function sameKind(action: Action): Fields[] {
  if (action.kind === 'ssh') return kindsOfCommand(action).map((command) => ({ ...exactly(action), command }));
  return [action.kind === 'http' ? { ...exactly(action), path: kindOfPath(action.path) } : exactly(action)];
}

function exactly(action: Action): Fields {
  switch (action.kind) {
    case 'http':
      return { connection: action.connection, methods: judgedMethods(action), path: action.path };
    case 'ssh':
      return { host: action.host, login: action.isDefaultLogin ? undefined : action.login, command: action.command };
    case 'site':
      return { site: action.origin };
    case 'note':
      return {};
  }
}

/** The parts of an action that a rule reads as globs. A path is decoded before it is matched. */
function literalsOf(action: Exclude<Action, NoteAction>): string {
  if (action.kind === 'http') return action.path.replace(/%(?:25)*2a/gi, '*');
  return action.kind === 'ssh' ? action.host + action.login : action.origin;
}
