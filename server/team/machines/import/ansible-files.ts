import { z } from 'zod';
import { ReacherError } from '../../../core/errors.js';
import { parseYaml } from '../../../core/formats/yaml.js';
import { limitHosts, wordsOf } from './inventory.js';

const MAX_GROUPS = 2_000;
/** Counts a host each time that it is listed. */
const MAX_ENTRIES = 100_000;
const MAX_VALUES = 1_000_000;
/** A range multiplies its pattern. A name has at most 253 characters. */
const MAX_PATTERN_LENGTH = 300;

export type Variables = Record<string, unknown>;

export interface Group {
  hosts: Set<string>;
  children: Set<string>;
  variables: Variables;
}

/** What an inventory says, before any variable is inherited. */
export interface Listing {
  groups: Map<string, Group>;
  hosts: Map<string, Variables>;
}

interface Builder {
  group(name: string): Group;
  host(group: string, pattern: string, variables: Variables): void;
}

const variablesSchema = z.record(z.string(), z.unknown());
/** Lists in place of mappings are what `ansible-inventory --list` prints. */
const namesSchema = z.array(z.string()).transform((names) => Object.fromEntries(names.map((name) => [name, null])));
const named = <T>(entry: z.ZodType<T>): z.ZodType<Record<string, T | null | undefined> | null | undefined> =>
  z.preprocess(
    (given) => namesSchema.safeParse(typeof given === 'string' ? [given] : given).data ?? given,
    z.record(z.string(), entry.nullish()).nullish(),
  );

interface YamlGroup {
  hosts?: Record<string, Variables | null | undefined> | null;
  children?: Record<string, YamlGroup | null | undefined> | null;
  vars?: Variables | null;
}
const groupSchema: z.ZodType<YamlGroup> = z.lazy(() =>
  z.strictObject({ hosts: named(variablesSchema), children: named(groupSchema), vars: variablesSchema.nullish() }),
);
const yamlSchema = z
  .object({ _meta: z.object({ hostvars: named(variablesSchema) }).optional() })
  .catchall(groupSchema.nullish());

export function readListing(text: string): Listing {
  if (/^#!|^plugin:/m.test(text)) {
    throw new ReacherError('invalid_input', 'This is a dynamic inventory, and Reacher runs nothing', {
      hint: 'Import what this prints instead: ansible-inventory -i FILE --list',
    });
  }
  if (isEncrypted(text)) throw new ReacherError('invalid_input', 'The file is encrypted; run ansible-vault view first');
  const listing: Listing = { groups: new Map(), hosts: new Map() };
  const first = /^[^\S\r\n]*[^\s#;].*/m.exec(text)?.[0].trim() ?? '';
  (/^(---|\{|[^\s=]+:(\s|$))/.test(first) ? readYaml : readIni)(text, builderOf(listing));
  return listing;
}

export function isEncrypted(text: string): boolean {
  return text.trimStart().startsWith('$ANSIBLE_VAULT');
}

export function readVariables(text: string): Variables {
  return parseYaml(withoutTags(text)).read(variablesSchema);
}

function withoutTags(yaml: string): string {
  return yaml.replace(/(?<=[:-] {1,40})!(vault|unsafe)(?=\s)/g, '');
}

function builderOf({ groups, hosts }: Listing): Builder {
  let [entries, values] = [0, 0];
  function group(name: string): Group {
    const found = groups.get(name) ?? { hosts: new Set(), children: new Set(), variables: {} };
    if (groups.set(name, found).size > MAX_GROUPS)
      throw new ReacherError('too_large', `More than ${MAX_GROUPS} groups`);
    return found;
  }
  return {
    group,
    host(groupName, pattern, variables) {
      if (pattern.length > MAX_PATTERN_LENGTH) {
        throw new ReacherError('too_large', `A host's name has more than ${MAX_PATTERN_LENGTH} characters`);
      }
      const [, bracketed, plain, port] =
        /^(?:\[([\da-f:.]*:[\da-f]*:[\da-f:.]*)\]|((?:[^:[]|\[[^\]]*\])+)):(\d+)$/i.exec(pattern) ?? [];
      for (const name of expand(bracketed ?? plain ?? pattern)) {
        if (++entries > MAX_ENTRIES) throw new ReacherError('too_large', `Hosts are listed over ${MAX_ENTRIES} times`);
        const merged = { ...hosts.get(name), ...(port && { ansible_port: port }), ...variables };
        values += Object.keys(merged).length;
        if (values > MAX_VALUES) throw new ReacherError('too_large', `Hosts have over ${MAX_VALUES} variables in all`);
        group(groupName).hosts.add(name);
        hosts.set(name, merged);
        limitHosts(hosts.size);
      }
    },
  };
}

/** `web[01:03]`, `db-[a:c]` and `n[0:10:5]`. */
function expand(pattern: string): string[] {
  const range = /\[(?:(\d*):(\d+)|([a-z]):([a-z]))(?::([1-9]\d*))?\]/i.exec(pattern);
  if (!range) return [pattern];
  const [whole, from = '', to = '', fromLetter, toLetter = '', step = 1] = range;
  const [first, last] = fromLetter ? [fromLetter.charCodeAt(0), toLetter.charCodeAt(0)] : [Number(from), Number(to)];
  if (first > last) throw new ReacherError('invalid_input', `The range ${whole} ends before it begins`);
  const length = Math.floor((last - first) / Number(step)) + 1;
  const tails = expand(pattern.slice(range.index + whole.length));
  limitHosts(length * tails.length);
  return Array.from({ length }, (_, index) => first + index * Number(step))
    .map((at) =>
      fromLetter ? String.fromCharCode(at) : String(at).padStart(from.startsWith('0') ? from.length : 0, '0'),
    )
    .flatMap((part) => tails.map((tail) => pattern.slice(0, range.index) + part + tail));
}

function readYaml(text: string, builder: Builder): void {
  function add(name: string, given: YamlGroup | null | undefined): void {
    const group = builder.group(name);
    group.variables = { ...group.variables, ...given?.vars };
    for (const [pattern, own] of Object.entries(given?.hosts ?? {})) builder.host(name, pattern, own ?? {});
    for (const [child, its] of Object.entries(given?.children ?? {})) {
      group.children.add(child);
      add(child, its);
    }
  }
  const { _meta, ...groups } = parseYaml(withoutTags(text)).read(yamlSchema);
  for (const [name, group] of Object.entries(groups)) add(name, group);
  add('all', { hosts: _meta?.hostvars });
}

function readIni(text: string, builder: Builder): void {
  let [name, kind] = ['ungrouped', 'hosts'];
  for (const [index, written] of text.split(/\r\n?|\n/).entries()) {
    const line = written.trim();
    // The line is not quoted, since it may hold a password.
    const fault = (expected: string): ReacherError =>
      new ReacherError('invalid_input', `line ${index + 1}: expected ${expected}`);
    if (!line || /^[#;]/.test(line)) continue;
    const section = /^\[\s*([^:\]\s]+)(?::([a-z]{2,}))?\s*\]\s*(?:[#;].*)?$/i.exec(line);
    const [first = '', ...others] = wordsOf(line.replace(/\s;\s.*/, ''));
    if (section) {
      [name, kind] = [section[1] ?? '', section[2]?.toLowerCase() ?? 'hosts'];
      if (!['hosts', 'vars', 'children'].includes(kind)) throw fault('[NAME], [NAME:vars] or [NAME:children]');
      builder.group(name);
    } else if (/^\[[^\]]*(\]\s*)?$/.test(line) && !/:.*\]/.test(line))
      throw fault('[NAME], without spaces in the name');
    else if (kind === 'children') {
      builder.group(first);
      builder.group(name).children.add(first);
    } else if (kind === 'vars') {
      const [, key, value = ''] = /^([^\s=]+)\s*=\s*(.*)$/.exec(line) ?? [];
      if (!key) throw fault('name=value');
      builder.group(name).variables[key] =
        /^(["'])(.*)\1(\s+#.*)?$/.exec(value)?.[2] ?? value.replace(/\s#.*/, '').trim();
    } else {
      if (first.includes('=') || others.some((word) => word.indexOf('=') < 1))
        throw fault('a host, then name=value for each variable');
      builder.host(name, first, Object.fromEntries(others.map((word) => word.split(/=(.*)/s, 2))));
    }
  }
}
