import type { Access } from '../core/access.js';
import type { SshAction } from '../core/action.js';
import { originMatches } from '../core/formats/url.js';
import { type Host, type HostIdentity, identityOfHost } from '../core/host.js';
import { environmentRule, opens, type Rule, rulesOn, type Target, type TargetOn } from '../core/rule.js';
import { indexByGlob, matchesSegments } from './glob.js';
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
  const hostsNamedBy = hostsByGlob(
    rulesOn('host', rules).map(({ target }) => target.host),
    access.hosts,
  );
  const onCommands = [...denies, ANY_COMMAND];
  const onWholeHosts = rulesOn('host', onCommands).filter(({ target }) => !target.command);
  const connections = new Set(access.connections.map(({ name }) => name));

  function isOpen(target: Target): boolean {
    switch (target.kind) {
      case 'connection':
        return (
          connections.has(target.connection) &&
          !rulesOn('connection', denies).some((deny) => coversRequests(deny.target, target))
        );
      case 'host':
        return (
          denies.length === 0 ||
          isOpenOnSomeHost(target, target.command ? onCommands : onWholeHosts, hostsNamedBy.get(target.host) ?? [])
        );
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

function hostsByGlob(globs: string[], hosts: readonly Host[]): Map<string, Host[]> {
  const named = new Map(globs.map((glob): [string, Host[]] => [glob, []]));
  const indexOf = (isTag: boolean) =>
    indexByGlob(
      [...named.keys()].filter((glob) => glob.startsWith('tag:') === isTag),
      (glob) => glob,
    );
  const [byTag, byName] = [indexOf(true), indexOf(false)];
  for (const host of hosts) {
    for (const glob of [...byName([host.name]), ...byTag(host.tags.map((tag) => `tag:${tag}`))])
      named.get(glob)?.push(host);
  }
  return named;
}

/** Tries the rule's own command against the denies: on each registered host that it names, or else on its bare name. */
function isOpenOnSomeHost(target: TargetOn<'host'>, rules: readonly Rule[], named: readonly Host[]): boolean {
  const { host: glob, command = '' } = target;
  const isOpenOn = (host: HostIdentity, { login, os }: Pick<Host, 'login' | 'os'>): boolean =>
    decideSsh({ ...PROBE, ...host, os, login: target.login ?? login ?? '', command }, rules).verdict !== 'deny';
  if (!target.via && named.length > 0) return named.some((host) => isOpenOn(identityOfHost(host), host));
  const tags = glob.startsWith('tag:') ? [glob.slice(4)] : [];
  return isOpenOn({ host: glob, aliases: [], tags, via: 'tailnet' }, { login: null, os: 'posix' });
}
