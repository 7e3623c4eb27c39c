import { originMatches } from '../core/formats/url.js';
import type { Host } from '../core/host.js';
import type { Member } from '../core/member.js';
import type { Audience, Rule, Target, TargetOn } from '../core/rule.js';
import { matchesGlob } from './glob.js';
import { coversRequests } from './open.js';
import { settle } from './precedence.js';

interface Team {
  rules: readonly Rule[];
  hosts: ReadonlyMap<string, Host>;
  members: readonly Member[];
}

const ANY = '*';

/**
 * Makes a function that finds the ask or deny which wins over an allow in every call that the allow covers.
 * Where that is not certain from the rules' own words, it finds none.
 */
export function outrankedBy({ rules, hosts, members }: Team): (allow: Rule) => Rule | undefined {
  const groups = new Map(members.map((member) => [member.email, member.groups]));
  const guards = new Map<string, Rule[]>();
  for (const rule of rules.filter(({ effect }) => effect !== 'allow')) {
    const key = `${whoOf(rule.audience)} ${whereOf(rule.target)}`;
    if (!guards.get(key)?.push(rule)) guards.set(key, [rule]);
  }

  return (allow) => {
    const { effect, audience, target, madeBy } = allow;
    if (effect !== 'allow') return undefined;
    const member = audience.kind === 'member' ? audience.member : undefined;
    const host = target.kind === 'host' ? hosts.get(target.host) : undefined;
    const whos = new Set([whoOf(audience), ANY, ...(groups.get(member ?? '') ?? [])]);
    const wheres = new Set([whereOf(target), ANY, ...(host?.tags.map((tag) => `tag:${tag}`) ?? [])]);
    const contender = { ...allow, byOtherAdmin: madeBy !== member };
    return [...whos]
      .flatMap((who) => [...wheres].flatMap((where) => guards.get(`${who} ${where}`) ?? []))
      .find((guard) => covers(guard.target, target, host) && settle([contender, guard], '').rule === guard);
  };
}

/** Only an email address has an @, so the keys of members and groups differ. */
function whoOf(audience: Audience): string {
  if (audience.kind === 'everyone') return ANY;
  return audience.kind === 'group' ? audience.group : audience.member;
}

function whereOf(target: Target): string {
  const name = target.kind === 'host' ? target.host : target.kind === 'site' ? target.site : target.connection;
  return name.includes('*') ? ANY : name;
}

function covers(guard: Target, allowed: Target, host: Host | undefined): boolean {
  if (guard.kind === 'site') {
    return allowed.kind === 'site' && (guard.site === '*' || originMatches(guard.site, allowed.site));
  }
  if (guard.via) return false;
  if (guard.kind === 'connection') return allowed.kind === 'connection' && coversRequests(guard, allowed);
  return allowed.kind === 'host' && coversCommands(guard, allowed, host);
}

function coversCommands(guard: TargetOn<'host'>, allowed: TargetOn<'host'>, host: Host | undefined): boolean {
  const isTag = (name: string): boolean => name.startsWith('tag:');
  const names = [allowed.host, ...(host?.tags.map((tag) => `tag:${tag}`) ?? [])];
  const login = allowed.login ?? host?.login;
  return (
    (guard.host === '*' || names.some((name) => isTag(name) === isTag(guard.host) && matchesGlob(guard.host, name))) &&
    (!guard.login || matchesGlob(guard.login, login ?? '')) &&
    (!guard.command || `${allowed.command ?? ''} `.startsWith(`${guard.command} `)) &&
    !guard.dirs
  );
}
