import type { Decision, SiteAction } from '../core/action.js';
import { type Rule, rulesOn } from '../core/rule.js';
import { originMatches } from '../core/url.js';
import { settle } from './precedence.js';

export function decideSite({ origin }: SiteAction, rules: readonly Rule[]): Decision {
  const matches = rulesOn('site', rules).filter(
    ({ target }) => target.site === '*' || originMatches(target.site, origin),
  );
  return settle(matches, `No rule allows browsing ${origin}`);
}
