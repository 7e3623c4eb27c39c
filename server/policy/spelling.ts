import type { Connection } from '../core/connection.js';
import type { Host } from '../core/host.js';
import { METHODS } from '../core/ports/http.js';
import type { Effect, Rule, TargetOn } from '../core/rule.js';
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

const SQL = /^["']?(?:(?:drop|truncate|alter)\s+(?:table|database|schema)|delete\s+from)\b/i;

/** The fields of a target that a right spelling changes. */
export type Correction = Partial<Pick<TargetOn<'host'>, 'host' | 'login' | 'command'>> &
  Partial<Pick<TargetOn<'connection'>, 'connection' | 'path' | 'methods'>>;

export interface Fault {
  why: string;
  /** One for each rule that was meant. Absent where there is more than one way to read it. */
  meant?: Correction[];
}

/** Why a rule cannot match what its author plainly meant, with the right spelling; undefined if it can. */
export function misspelling(rule: Pick<Rule, 'effect' | 'target'>, named: Named): string | undefined {
  return faultOf(rule, named)?.why;
}

export function faultOf({ effect, target }: Pick<Rule, 'effect' | 'target'>, named: Named): Fault | undefined {
  if (target.kind === 'site') return undefined;
  if (target.kind === 'connection') {
    return target.path ? (inPath(target.path) ?? besideBase(target.path, target.connection, effect, named)) : undefined;
  }
  const { host, login, command } = target;
  const guards = effect !== 'allow';
  return (
    inHost(host) ??
    (guards ? tagWithoutPrefix(host, named) : undefined) ??
    (login ? inLogin(login, guards, named) : undefined) ??
    (command ? inCommand(command) : undefined)
  );
}

type Field = 'host' | 'login' | 'path';

function written(field: Field, text: string, spelling: string, more = ''): Fault {
  return { why: `the ${field} "${text}" is written ${spelling}${more}`, meant: [{ [field]: spelling }] };
}

function asList(field: Field, text: string, separator: RegExp): Fault {
  const items = text.split(separator).filter(Boolean);
  const [only = '', ...others] = items;
  if (others.length === 0) return written(field, text, only);
  // A space alone may lie within one name, and a colon may stand between a login and its group.
  const isPlain = field === 'path' || text.split(/[,;|]/).filter((it) => it.trim()).length === items.length;
  return {
    why: `the ${field} "${text}" is a list, and a rule takes one: add a rule for each of ${items.join(' and ')}`,
    meant: isPlain ? items.map((item) => ({ [field]: item })) : undefined,
  };
}

function inHost(host: string): Fault | undefined {
  const [, tag] = /^(?:tags?\s*[:=]\s*|tag\s+|[#@])([\w.*-]+)$/.exec(host) ?? [];
  if (tag) return host === `tag:${tag}` ? undefined : written('host', host, `tag:${tag}`);
  if (/[{?^$\\!+(]|\[[^:]*\]|(^|-)\.\*/.test(host)) {
    return { why: `the host "${host}" takes no pattern but *, as in web-*: use that, a tag, or a rule for each host` };
  }
  if (/[,;|\s]/.test(host)) {
    const list = asList('host', host.replace(/tag:\s+/g, 'tag:'), /[,;|\s]+/);
    // In `tag: a, b` and in `root@a, b`, what stands before the first may hold for all.
    const prefixes = new Set(list.meant?.map((it) => /^tag:|@/.exec(it.host ?? '')?.[0]));
    return prefixes.size > 1 && /^[^,;|]*(tag:|@)/.test(host) ? { why: list.why } : list;
  }
  if (/\/\d+$/.test(host)) {
    return { why: `the host "${host}" is a range, which a rule does not take: use a tag, or * as in 10.0.*` };
  }
  const bare = host.replace(/^["']|["']$/g, '').replace(/^\w+:\/\/|\/$/g, '');
  const [, login, name] = /^(.+)@([^@]+)$/.exec(bare) ?? [];
  if (login) {
    const why = `the host "${host}" holds a login: give the host ${name} and the login ${login} apart`;
    return { why, meant: [{ host: name, login }] };
  }
  const plain = bare.replace(/^\[(.*)\](:\d+)?$|^([^:]+):\d+$/, '$1$3').replace(/\.$/, '');
  if (plain !== host) return written('host', host, plain);
  return /^[\p{L}\d_.*'’-]+$|^[\da-f*]*:[\da-f.*:]*(%\w+)?$/u.test(host)
    ? undefined
    : { why: `the host "${host}" is no name: write a name, a glob such as web-*, or tag:NAME` };
}

/** Neither is certain, since a tailnet may have a device of that name. */
function tagWithoutPrefix(host: string, { hosts, tags }: Named): Fault | undefined {
  const meansAll = ['all', 'any'].includes(host);
  if (hosts.has(host) || !(meansAll || tags.has(host))) return undefined;
  return {
    why: `there is no host ${host}: ${meansAll ? 'every host is written *' : `the tag is written tag:${host}`}`,
  };
}

function inLogin(login: string, guards: boolean, { hosts }: Named): Fault | undefined {
  if (/[{[?^!(]|^\.\*$/.test(login)) {
    return { why: `the login "${login}" takes no pattern but *: add a rule for each login` };
  }
  if (/[,;|:]|^["']/.test(login)) return asList('login', login, /[,;|:"'\s]+/);
  if (guards && /\s/.test(login)) {
    return { why: `${asList('login', login, /\s+/).why}, or write * for a space in one name` };
  }
  const [, account, host = ''] = /^(.+)@([^@]*)$/.exec(login) ?? [];
  const namesHost = account && (!host || hosts.has(host.toLowerCase()));
  // Without its host, an allow would open that login on the rule's other hosts too.
  const fault = namesHost ? written('login', login, account, ', without its host') : undefined;
  return fault && !guards ? { why: fault.why } : fault;
}

function inCommand(command: string): Fault | undefined {
  const why = commandMisspelling(command);
  // Only bare programs: after an argument, a comma may be a part of it.
  const programs = /^\w[\w./-]*(\s*,\s*\w[\w./-]*)+$/.test(command) ? command.split(/\s*,\s*/) : undefined;
  return why ? { why, meant: programs?.map((it) => ({ command: it })) } : undefined;
}

export function isSql(command = ''): boolean {
  return SQL.test(command);
}

/** Also for SSH_BLOCKED_COMMANDS, whose items are such patterns. */
export function commandMisspelling(command: string): string | undefined {
  if (isSql(command)) {
    return `the command "${command}" is SQL, and a pattern matches no text inside an argument: name the client, such as psql`;
  }
  const words = command.split(/\s+/);
  const isList =
    /^\[\S|^[^\s"'=]*,|\s[^-\s"'][^\s"']*,\s+[a-z]/.test(command.replace(/"[^"]*"|'[^']*'/g, '_')) ||
    (words.length > 1 && words.every((word) => word === '-' || OFTEN_DENIED.has(baseName(word))));
  return isList ? `the command "${command}" is a list, and a pattern is one command: give each by itself` : undefined;
}

function inPath(path: string): Fault | undefined {
  const [, method, rest] = /^\/([a-z]+(?:[,|]\s*[a-z]+)*):?\s+(\/.*)/i.exec(path) ?? [];
  if (method && /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\b/i.test(method)) {
    const methods = [...new Set(method.toUpperCase().split(/[,|]\s*/))].sort();
    return {
      why: `the path "${path}" holds a method: give the method ${method.toUpperCase()} and the path ${rest} apart`,
      meant: methods.every((it) => METHODS.some((known) => known === it)) ? [{ methods, path: rest }] : undefined,
    };
  }
  if (/^\/["'^]\//.test(path)) return written('path', path, path.replace(/^\/.|["'$]$/g, '').replace('.*', '**'));
  if (/[,;|\s"']\/|[,;]$/.test(path)) return asList('path', path, /[,;|\s]+(?=\/|$)/);
  if (/\{[^}]*,|\([^)]*\||\\|\[\w-\w|\[\^/.test(path)) {
    return { why: `the path "${path}" takes no pattern but * and **, and no backslash: add a rule for each path` };
  }
  const plain = path
    .replace(/\$?\{+[^/{}]*\}+|<[^/<>]*>|(?<=\/)(:\w+|\[\w+\])(?=\/|$)/g, '*')
    .replace(/(?<=\/)(\.[*+]|\.\.\.|\*{3,})(?=\/|\$?$)/g, '**')
    .replace(/\/\.(?=\/)|\$$/g, '')
    .replace(/(?<=[^/])\*\*+/g, '*/**')
    .replace(/\*\*+(?=[^/])/g, '**/*');
  return plain === path ? undefined : written('path', path, plain);
}

/** A rule's path is the whole path of the URL, so it must be able to start with the connection's base. */
function besideBase(path: string, name: string, effect: Effect, { connections }: Named): Fault | undefined {
  const connection = connections.find((it) => it.name === name);
  if (!connection) return undefined;
  const { origin, pathPrefix } = connection;
  const withHost = `/${origin.replace(/^\w+:\/\//, '')}/`;
  if (/[.:]/.test(withHost) && path.toLowerCase().startsWith(withHost)) {
    return written('path', path, path.slice(withHost.length - 1), ', without the host');
  }
  if (!canStartWith(path, pathPrefix)) {
    // One that starts with a part of the base, as /api/v2 does beside /api/v3, may be meant for another base.
    const overlaps = pathPrefix
      .toLowerCase()
      .split('/')
      .includes(path.toLowerCase().split('/')[1] ?? '');
    return {
      why: `the path "${path}" is outside ${name}, which is based at ${pathPrefix}: write the whole path, such as ${pathPrefix}${path}`,
      meant: overlaps ? undefined : [{ path: pathPrefix + path }],
    };
  }
  const nearer = connections.find(
    (it) =>
      it.origin === origin &&
      it.memberId === connection.memberId &&
      it.pathPrefix.length > pathPrefix.length &&
      `${path}/`.startsWith(`${it.pathPrefix}/`),
  );
  // Moving a rule that opens would hand out another credential.
  return (
    nearer && {
      why: `the path "${path}" belongs to the connection ${nearer.name}: put the rule on that one`,
      meant: effect === 'deny' ? [{ connection: nearer.name }] : undefined,
    }
  );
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
