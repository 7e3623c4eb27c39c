import type { Connection } from '../core/connection.js';
import type { Host } from '../core/host.js';
import type { Rule } from '../core/rule.js';
import { baseName, names } from './command/command.js';
import { matchesGlob } from './glob.js';

/** What a rule's names are compared with. */
export interface Named {
  hosts: ReadonlySet<string>;
  tags: ReadonlySet<string>;
  connections: readonly Connection[];
}

export function namedBy(hosts: readonly Host[], connections: readonly Connection[]): Named {
  return {
    hosts: new Set(hosts.map(({ name }) => name)),
    tags: new Set(hosts.flatMap(({ tags }) => tags)),
    connections,
  };
}

/** Programs that people list side by side in a deny, and that never take each other as an argument. */
const OFTEN_DENIED = names('reboot shutdown halt poweroff rm dd mkfs fdisk parted shred wipefs passwd userdel format');

/** Why a rule cannot match what its author plainly meant, with the right spelling; undefined if it can. */
export function misspelling({ effect, target }: Pick<Rule, 'effect' | 'target'>, named: Named): string | undefined {
  if (target.kind === 'site') return undefined;
  if (target.kind === 'connection') {
    return target.path && (inPath(target.path) ?? besideBase(target.path, target.connection, named));
  }
  const { host, login, command } = target;
  const guards = effect !== 'allow';
  return (
    inHost(host) ??
    (guards ? tagWithoutPrefix(host, named) : undefined) ??
    (login && inLogin(login, guards, named)) ??
    (command && commandMisspelling(command))
  );
}

function asList(what: string, text: string, separator: RegExp): string {
  const items = text.split(separator).filter(Boolean);
  if (items.length === 1) return `the ${what} "${text}" is written ${items[0]}`;
  return `the ${what} "${text}" is a list, and a rule takes one: add a rule for each of ${items.join(' and ')}`;
}

function inHost(host: string): string | undefined {
  const written = (spelling: string): string => `the host "${host}" is written ${spelling}`;
  const [, tag] = /^(?:tags?\s*[:=]\s*|tag\s+|[#@])([\w.*-]+)$/.exec(host) ?? [];
  if (tag) return host === `tag:${tag}` ? undefined : written(`tag:${tag}`);
  if (/[{?^$\\!+(]|\[[^:]*\]|(^|-)\.\*/.test(host)) {
    return `the host "${host}" takes no pattern but *, as in web-*: use that, a tag, or a rule for each host`;
  }
  if (/[,;|\s]/.test(host)) return asList('host', host.replace(/tag:\s+/g, 'tag:'), /[,;|\s]+/);
  if (/\/\d+$/.test(host))
    return `the host "${host}" is a range, which a rule does not take: use a tag, or * as in 10.0.*`;
  const bare = host.replace(/^["']|["']$/g, '').replace(/^\w+:\/\/|\/$/g, '');
  const [, login, name] = /^(.+)@([^@]+)$/.exec(bare) ?? [];
  if (login) return `the host "${host}" holds a login: give the host ${name} and the login ${login} apart`;
  const plain = bare.replace(/^\[(.*)\](:\d+)?$|^([^:]+):\d+$/, '$1$3').replace(/\.$/, '');
  if (plain !== host) return written(plain);
  return /^[\p{L}\d_.*'’-]+$|^[\da-f*]*:[\da-f.*:]*(%\w+)?$/u.test(host)
    ? undefined
    : `the host "${host}" is no name: write a name, a glob such as web-*, or tag:NAME`;
}

function tagWithoutPrefix(host: string, { hosts, tags }: Named): string | undefined {
  const meansAll = ['all', 'any'].includes(host);
  if (hosts.has(host) || !(meansAll || tags.has(host))) return undefined;
  return `there is no host ${host}: ${meansAll ? 'every host is written *' : `the tag is written tag:${host}`}`;
}

function inLogin(login: string, guards: boolean, { hosts }: Named): string | undefined {
  if (/[{[?^!(]|^\.\*$/.test(login)) return `the login "${login}" takes no pattern but *: add a rule for each login`;
  if (/[,;|:]|^["']/.test(login)) return asList('login', login, /[,;|:"'\s]+/);
  if (guards && /\s/.test(login)) return `${asList('login', login, /\s+/)}, or write * for a space in one name`;
  const [, account, host = ''] = /^(.+)@([^@]*)$/.exec(login) ?? [];
  const namesHost = account && (!host || hosts.has(host.toLowerCase()));
  return namesHost ? `the login "${login}" is written ${account}, without its host` : undefined;
}

/** Also for SSH_BLOCKED_COMMANDS, whose items are such patterns. */
export function commandMisspelling(command: string): string | undefined {
  const words = command.split(/\s+/);
  const isList =
    /^\[\S|^[^\s"'=]*,|\s[^-\s"'][^\s"']*,\s+[a-z]/.test(command.replace(/"[^"]*"|'[^']*'/g, '_')) ||
    (words.length > 1 && words.every((word) => word === '-' || OFTEN_DENIED.has(baseName(word))));
  return isList ? `the command "${command}" is a list, and a pattern is one command: give each by itself` : undefined;
}

function inPath(path: string): string | undefined {
  const written = (spelling: string): string => `the path "${path}" is written ${spelling}`;
  const [, method, rest] = /^\/([a-z]+(?:[,|]\s*[a-z]+)*):?\s+(\/.*)/i.exec(path) ?? [];
  if (method && /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\b/i.test(method)) {
    return `the path "${path}" holds a method: give the method ${method.toUpperCase()} and the path ${rest} apart`;
  }
  if (/^\/["'^]\//.test(path)) return written(path.replace(/^\/.|["'$]$/g, '').replace('.*', '**'));
  if (/[,;|\s"']\/|[,;]$/.test(path)) return asList('path', path, /[,;|\s]+(?=\/|$)/);
  if (/\{[^}]*,|\([^)]*\||\\|\[\w-\w|\[\^/.test(path)) {
    return `the path "${path}" takes no pattern but * and **, and no backslash: add a rule for each path`;
  }
  const plain = path
    .replace(/\$?\{+[^/{}]*\}+|<[^/<>]*>|(?<=\/)(:\w+|\[\w+\])(?=\/|$)/g, '*')
    .replace(/(?<=\/)(\.[*+]|\.\.\.|\*{3,})(?=\/|\$?$)/g, '**')
    .replace(/\/\.(?=\/)|\$$/g, '')
    .replace(/(?<=[^/])\*\*+/g, '*/**')
    .replace(/\*\*+(?=[^/])/g, '**/*');
  return plain === path ? undefined : written(plain);
}

/** A rule's path is the whole path of the URL, so it must be able to start with the connection's base. */
function besideBase(path: string, name: string, { connections }: Named): string | undefined {
  const connection = connections.find((it) => it.name === name);
  if (!connection) return undefined;
  const { origin, pathPrefix } = connection;
  const withHost = `/${origin.replace(/^\w+:\/\//, '')}/`;
  if (/[.:]/.test(withHost) && path.toLowerCase().startsWith(withHost)) {
    return `the path "${path}" is written ${path.slice(withHost.length - 1)}, without the host`;
  }
  if (!canStartWith(path, pathPrefix)) {
    return `the path "${path}" is outside ${name}, which is based at ${pathPrefix}: write the whole path, such as ${pathPrefix}${path}`;
  }
  const nearer = connections.find(
    (it) =>
      it.origin === origin &&
      it.memberId === connection.memberId &&
      it.pathPrefix.length > pathPrefix.length &&
      `${path}/`.startsWith(`${it.pathPrefix}/`),
  );
  return nearer && `the path "${path}" belongs to the connection ${nearer.name}: put the rule on that one`;
}

function canStartWith(glob: string, base: string): boolean {
  const segmentsOf = (path: string): string[] => path.toLowerCase().split('/').filter(Boolean);
  const expected = segmentsOf(glob);
  for (const [index, segment] of segmentsOf(base).entries()) {
    if (expected[index] === '**') return true;
    if (!matchesGlob(expected[index] ?? '', segment)) return false;
  }
  return true;
}
