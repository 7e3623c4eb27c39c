import type { Access } from '../core/access.js';
import type { SshAction } from '../core/action.js';
import { originMatches } from '../core/formats/url.js';
import { type Host, identityOfHost } from '../core/host.js';
import { environmentRule, opens, type Rule, type RuleOn, rulesOn, type Target, type TargetOn } from '../core/rule.js';
import { matchesGlob, matchesSegments } from './glob.js';
import { decideSsh } from './host.js';

const ANY_COMMAND = environmentRule('any', 'allow', { kind: 'everyone' }, { kind: 'host', host: '*' });
const PROBE = {
  kind: 'ssh',
  endpoint: '',
  isDefaultLogin: true,
  shell: 'cmd',
  hasStdin: false,
  allowedDirs: [],
  writes: true,
} satisfies Partial<SshAction>;

/** The targets that `rules` open, without those that one of their denies closes again in full. */
export function openTargets(rules: readonly Rule[], access: Pick<Access, 'hosts' | 'connections'>): Target[] {
  const denies = rules.filter(({ effect }) => effect === 'deny');
  const hosts = new Map(access.hosts.map((host) => [host.name, host]));
  const connections = new Set(access.connections.map(({ name }) => name));

  function isOpen(target: Target): boolean {
    switch (target.kind) {
      case 'connection':
        return (
          connections.has(target.connection) &&
          !rulesOn('connection', denies).some((deny) => coversRequests(deny.target, target))
        );
      case 'host':
        return denies.length === 0 || isOpenOnSomeHost(target, rulesOn('host', denies), hosts);
      case 'site':
        return !rulesOn('site', denies).some(
          ({ target: { site } }) => site === '*' || originMatches(site, target.site),
        );
    }
  }
  return rules
    .filter(opens)
    .map(({ target }) => target)
    .filter(isOpen);
}

export function coversRequests(
  deny: TargetOn<'connection'>,
  { connection, methods, path = '/**' }: TargetOn<'connection'>,
): boolean {
  // A `**` stands for paths of any depth, so a single `*` in the deny must not pass for it.
  const segments = path.toLowerCase().replaceAll('**', '*/*/*/*').split('/');
  return (
    deny.connection === connection &&
    (!deny.methods || (methods?.every((method) => deny.methods?.includes(method)) ?? false)) &&
    (!deny.path || matchesSegments(deny.path.toLowerCase().split('/'), segments))
  );
}

/** Tries the rule's own command against the denies: on each registered host that it names, or else on its bare name. */
function isOpenOnSomeHost(target: TargetOn<'host'>, denies: RuleOn<'host'>[], hosts: Map<string, Host>): boolean {
  const { host: glob, command = '' } = target;
  const tags = glob.startsWith('tag:') ? [glob.slice(4)] : [];
  const isNamed = (host: Host): boolean =>
    tags.length > 0 ? host.tags.some((tag) => matchesGlob(glob, `tag:${tag}`)) : matchesGlob(glob, host.name);
  const named = /^tag:|\*/.test(glob) ? [...hosts.values()].filter(isNamed) : [hosts.get(glob) ?? []].flat();
  const machines = (target.via ? [] : named).map((host) => ({
    ...identityOfHost(host),
    login: host.login,
    os: host.os,
  }));
  if (machines.length === 0) machines.push({ host: glob, aliases: [], tags, via: 'tailnet', login: null, os: 'posix' });

  const rules = [...denies.filter((deny) => command || !deny.target.command), ANY_COMMAND];
  return machines.some(
    (it) => decideSsh({ ...PROBE, ...it, login: target.login ?? it.login ?? '', command }, rules).verdict !== 'deny',
  );
}
