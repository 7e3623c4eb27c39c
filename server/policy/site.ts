import type { Decision, SiteAction } from '../core/action.js';
import { originMatches } from '../core/formats/url.js';
import { opens, type Rule, rulesOn } from '../core/rule.js';
import { settle } from './precedence.js';

export function decideSite({ origin }: SiteAction, rules: readonly Rule[]): Decision {
  const on = (it: string): Rule[] =>
    rulesOn('site', rules).filter(({ target }) => target.site === '*' || originMatches(target.site, it));
  const matches = on(origin);
  // Dropping the s of https is no way round a deny or an ask. These only tighten: they open nothing that was closed.
  const secure = matches.some(opens) && origin.startsWith('http:') ? on(origin.replace('http', 'https')) : [];
  const tightening = secure.filter(({ effect }) => effect !== 'allow');
  return settle([...matches, ...tightening], `No rule allows browsing ${origin}`);
}

/** Whether not even an approval would let a browser load the site. */
export function isSiteClosed(origin: string, rules: readonly Rule[]): boolean {
  return decideSite({ kind: 'site', origin, summary: origin, writes: false }, rules).verdict === 'deny';
}
