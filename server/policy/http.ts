import { unescape as percentDecode } from 'node:querystring';
import type { Decision, HttpAction } from '../core/action.js';
import { pathReadings } from '../core/formats/path-readings.js';
import { type Rule, type RuleOn, rulesOn } from '../core/rule.js';
import { matchesSegments } from './glob.js';
import { oncePer } from './memo.js';
import { answers, settle, stricter } from './precedence.js';
import { namedPaths, numberedPaths, shortPaths } from './request/ids.js';
import { isSafeMethod } from './request/request.js';

type ConnectionRule = RuleOn<'connection'>;

/** The other paths that a request's path may stand for, and what to do when a rule on one of them stops it. */
const ALIASES = [
  { pathsOf: shortPaths, advice: undefined },
  { pathsOf: namedPaths, advice: 'ask for it by its name, not its id' },
  { pathsOf: numberedPaths, advice: 'ask for it by its id, or have an admin write that rule by name' },
];

/** The rules on the action's connection, whatever their method or path. */
export function rulesOnConnection(action: HttpAction, rules: readonly Rule[]): ConnectionRule[] {
  return rulesOn('connection', rules).filter(
    ({ target }) => target.connection === action.connection && (target.via ?? action.via) === action.via,
  );
}

/** Judges every method and path that the upstream may take the request for; the strictest verdict stands. */
export function decideHttp(action: HttpAction, allRules: readonly Rule[]): Decision {
  const onConnection = rulesOnConnection(action, allRules);
  const rules = onConnection.filter(({ target }) => !(target.reads && action.writes));
  const paths = rules.some(({ target }) => target.path) ? pathReadings(action.path) : [action.path];
  const readings = paths.map((path) => ({ path, onPath: rulesOnPath(rules, path, path !== action.path) }));
  const decision = judgedMethods(action)
    .flatMap((method) => {
      // A deny or an ask on the method that is really sent holds as well.
      const applies = (rule: ConnectionRule): boolean =>
        matchesMethod(rule, method) ||
        (rule.effect !== 'allow' && isDisguised(action) && matchesMethod(rule, action.method));
      const onMethod = rules.filter(applies);
      return readings.flatMap(({ path, onPath }) => [
        settle(onPath.filter(applies), `No rule allows ${method} ${path} on ${action.connection ?? action.hostname}`),
        ...ALIASES.flatMap((alias) => byAlias(alias, action, path, onMethod, onPath)),
      ]);
    })
    .reduce(stricter);
  // The method is given as the reason for a write only where a rule for reads was passed over.
  const byMethod =
    rules.length < onConnection.length && `${judgedMethods(action).join(' or ')} ${action.path} is not known to read`;
  const why = decision.verdict !== 'allow' && (action.why ?? byMethod);
  return why ? { ...decision, reason: `${decision.reason}. This counts as a write: ${why}` } : decision;
}

/** The methods that rules see. A write that is sent as GET is judged as POST. */
export function judgedMethods(action: HttpAction): string[] {
  return isDisguised(action) ? ['POST'] : [action.method, ...action.overrides];
}

function isDisguised({ writes, method, overrides }: HttpAction): boolean {
  return writes && [method, ...overrides].every(isSafeMethod);
}

/** A deny or an ask also holds for the other ways to write its path, such as with an id in place of a name. */
function byAlias(
  { pathsOf, advice }: (typeof ALIASES)[number],
  { service }: HttpAction,
  path: string,
  rules: ConnectionRule[],
  onPath: ConnectionRule[],
): Decision[] {
  const matches = rules.filter(
    (rule) =>
      rule.effect !== 'allow' &&
      rule.target.path !== undefined &&
      !onPath.includes(rule) &&
      pathsOf(service, path, rule.target.path)
        .flatMap((alias) => [alias, ...shortPaths(service, alias)])
        .some((alias) => rulesOnPath([rule], alias, false).length > 0),
  );
  if (matches.length === 0) return [];
  const timed = rules.filter((rule) => onPath.includes(rule) && matches.some((ask) => answers(rule, ask)));
  const decision = settle([...matches, ...timed], '');
  if (decision.verdict === 'allow') return [];
  return [advice ? { ...decision, reason: `${decision.reason}, which ${path} may be: ${advice}` } : decision];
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
    const globs = globsOf(target)[generous ? 'loose' : rewritten ? 'rewritten' : 'exact'];
    return globs.some((glob) => matchesSegments(glob, segments));
  });
}

const globsOf = oncePer(({ path = '' }: ConnectionRule['target']) => {
  // A glob that spells out `%2F` also covers what an upstream decodes that very path to.
  const rewritten = [...new Set([path, percentDecode(path)])].map(segmentsOf);
  return { exact: rewritten.slice(0, 1), rewritten, loose: rewritten.map(loosened) };
});

function segmentsOf(path: string): string[] {
  return path.split('/').map((segment) => percentDecode(segment));
}

/** Denies and asks overlook letter case, how accents are composed, and empty segments, as many upstreams do. */
function loosened(segments: readonly string[]): string[] {
  return segments.filter(Boolean).map((segment) => segment.toLowerCase().normalize());
}
