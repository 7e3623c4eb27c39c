import type { Action } from '../../core/action.js';
import type { ApprovalRequest } from '../../core/approval.js';
import type { Rule } from '../../core/rule.js';
import { decide, decideAll, type Judgement } from '../../policy/decide.js';
import { judgedMethods } from '../../policy/http.js';
import { type RuleDraft, ruleInputSchema } from './rule-input.js';

/**
 * The narrowest rules, one for each target that asks, under which the member's call would run unasked.
 * None where such a rule would lose to an ask, or would be read as a wider pattern than the call.
 */
export function alwaysRules(member: string, request: ApprovalRequest, rules: readonly Rule[]): RuleDraft[] {
  // A rule on the path of one AWS action or GraphQL mutation would open all the others.
  if (request.sensitive || request.actions.some((action) => action.kind === 'http' && action.operation)) return [];
  const drafts = new Map<string, RuleDraft>();
  for (const judgement of request.actions.map((action) => decide(action, rules))) {
    if (judgement.verdict === 'allow') continue;
    const { data: draft } = ruleInputSchema.safeParse({ effect: 'allow', member, ...fieldsOf(judgement) });
    if (!draft || judgement.verdict === 'deny' || literalsOf(judgement.action).includes('*')) return [];
    drafts.set(JSON.stringify(draft), draft);
  }
  const added = [...drafts].map(([id, draft]): Rule => ({ ...draft, id, source: 'store' }));
  return decideAll(request.actions, [...rules, ...added])?.verdict === 'allow' ? [...drafts.values()] : [];
}

function fieldsOf({ action, rule }: Judgement): Record<string, unknown> {
  switch (action.kind) {
    case 'http':
      return { connection: action.connection, methods: judgedMethods(action), path: action.path };
    case 'ssh': {
      const dirs = rule?.target.kind === 'host' ? rule.target.dirs : undefined;
      return {
        host: action.host,
        login: action.isDefaultLogin ? undefined : action.login,
        command: action.command,
        dirs,
      };
    }
    case 'site':
      return { site: action.origin };
  }
}

/** The parts of an action that a rule reads as globs. A path is decoded before it is matched. */
function literalsOf(action: Action): string {
  if (action.kind === 'http') return action.path.replace(/%(?:25)*2a/gi, '*');
  return action.kind === 'ssh' ? action.host + action.login + action.command : action.origin;
}
