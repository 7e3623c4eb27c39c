import type { Action, Decision } from '../core/action.js';
import type { Rule } from '../core/rule.js';
import { decideSsh, likenessOf } from './host.js';
import { decideHttp } from './http.js';
import { stricter } from './precedence.js';
import { decideSite } from './site.js';

export interface Judgement extends Decision {
  action: Action;
}

/** Judges one action by the rules that name its member. */
export function decide(action: Action, rules: readonly Rule[]): Judgement {
  switch (action.kind) {
    case 'http':
      return { ...decideHttp(action, rules), action };
    case 'ssh':
      return { ...decideSsh(action, rules), action };
    case 'note':
      return action.asks
        ? { verdict: 'ask', reason: 'This team asks before a shared note is changed', action }
        : { verdict: 'allow', reason: 'Stored notes are open to the members of their scope', action };
    case 'site':
      return { ...decideSite(action, rules), action };
  }
}

/** The strictest judgement among a call's actions; undefined for a call that reaches nothing. */
export function decideAll(actions: readonly Action[], rules: readonly Rule[]): Judgement | undefined {
  const unlike = new Map<string | Action, Action>();
  for (const action of actions) {
    const likeness = action.kind === 'ssh' ? likenessOf(action, rules) : action;
    if (!unlike.has(likeness)) unlike.set(likeness, action);
  }
  return unlike.size > 0 ? [...unlike.values()].map((action) => decide(action, rules)).reduce(stricter) : undefined;
}
