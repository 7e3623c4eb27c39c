import { unescape as percentDecode } from 'node:querystring';
import type { Decision, HttpAction } from '../core/action.js';
import { pathReadings } from '../core/formats/path-readings.js';
import { type Rule, type RuleOn, rulesOn } from '../core/rule.js';
import { matchesSegments } from './glob.js';
import { settle, stricter } from './precedence.js';

type ConnectionRule = RuleOn<'connection'>;

/** The rules on the action's connection, whatever their method or path. */
export function rulesOnConnection(action: HttpAction, rules: readonly Rule[]): ConnectionRule[] {
  return rulesOn('connection', rules).filter(
    ({ target }) => target.connection === action.connection && (target.via ?? action.via) === action.via,
  );
}

/** Judges every method and path that the upstream may take the request for; the strictest verdict stands. */
export function decideHttp(action: HttpAction, allRules: readonly Rule[]): Decision {
  const rules = rulesOnConnection(action, allRules);
  const paths = rules.some(({ target }) => target.path) ? pathReadings(action.path) : [action.path];
  const readings = paths.map((path) => ({ path, onPath: rulesOnPath(rules, path, path !== action.path) }));
  return [action.method, ...action.overrides]
    .flatMap((method) =>
      readings.map(({ path, onPath }) =>
        settle(
          onPath.filter((rule) => matchesMethod(rule, method)),
          `No rule allows ${method} ${path} on ${action.connection ?? action.hostname}`,
        ),
      ),
    )
    .reduce(stricter);
}

function matchesMethod({ effect, target: { methods } }: ConnectionRule, method: string): boolean {
  if (!methods || methods.includes(method)) return true;
  // Most servers answer HEAD by running the GET handler.
  return effect !== 'allow' && method === 'HEAD' && methods.includes('GET');
}

function rulesOnPath(rules: readonly ConnectionRule[], path: string, rewritten: boolean): ConnectionRule[] {
  let exact: string[] | undefined;
  let loose: string[] | undefined;
  return rules.filter(({ effect, target }) => {
    if (target.path === undefined) return true;
    exact ??= segmentsOf(path);
    loose ??= loosened(exact);
    const [generous, segments] = effect === 'allow' ? [false, exact] : [true, loose];
    // A glob that spells out `%2F` also covers what an upstream decodes that very path to.
    const globs = (generous || rewritten ? [target.path, percentDecode(target.path)] : [target.path]).map(segmentsOf);
    return globs.some((glob) => matchesSegments(generous ? loosened(glob) : glob, segments));
  });
}

function segmentsOf(path: string): string[] {
  return path.split('/').map((segment) => percentDecode(segment));
}

/** Denies and asks overlook letter case, how accents are composed, and empty segments, as many upstreams do. */
function loosened(segments: readonly string[]): string[] {
  return segments.filter(Boolean).map((segment) => segment.toLowerCase().normalize());
}
