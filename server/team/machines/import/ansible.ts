import { ReacherError } from '../../../core/errors.js';
import { inFile } from '../../../core/formats/file-text.js';
import { nameSchema } from '../../../core/input.js';
import { isEncrypted, type Listing, readListing, readVariables, type Variables } from './ansible-files.js';
import { type Described, type Inventory, type Omission, type Related, wordsOf } from './inventory.js';
import { readSshArguments, routeIn } from './ssh-arguments.js';

const MAX_GROUP_DEPTH = 20;
const MAX_TEMPLATE_DEPTH = 3;
const MAX_VALUE_LENGTH = 2_000;
const IMPLICIT_GROUPS = ['all', 'ungrouped'];
const OVER_SSH = /^(ansible\.builtin\.)?(ssh|smart|paramiko(_ssh)?)$|(^|\.)network_cli$/i;
const SECRET_VARIABLE = /^ansible_(.*_)?(pass|password|private_key|private_key_file)$/;

export function readAnsible(text: string, related: Related): Inventory {
  const listing = readListing(text);
  const omissions: Omission[] = [];

  function fromFiles(key: string): Variables {
    const each = (related.get(key) ?? []).map(({ name, text: yaml }) => {
      try {
        if (!isEncrypted(yaml)) return readVariables(yaml);
        omissions.push({ what: name, why: 'it is encrypted' });
        return {};
      } catch (error) {
        throw inFile(name, error);
      }
    });
    return Object.assign({}, ...each);
  }

  const groups = rankedGroups(listing).map((group) => ({ ...group, inFiles: fromFiles(`group_vars/${group.name}`) }));
  const untagged = new Set(groups.map(({ name }) => name).filter((name) => !nameSchema.safeParse(name).success));
  const secrets = new Set<string>();
  const hosts = [...listing.hosts].map(([name, own]): Described => {
    const its = groups.filter(({ members }) => members.has(name));
    // In the order of Ansible's "Variable precedence", where the later wins.
    const layers = [
      ...its.map((it) => it.variables),
      ...its.map((it) => it.inFiles),
      own,
      fromFiles(`host_vars/${name}`),
    ];
    const variables: Variables = Object.fromEntries(
      layers.flatMap(Object.entries).map(([key, value]) => [/^ansible_/i.test(key) ? key.toLowerCase() : key, value]),
    );
    for (const key of Object.keys(variables)) if (SECRET_VARIABLE.test(key)) secrets.add(key);
    const tags = its.map((it) => it.name).filter((it) => !IMPLICIT_GROUPS.includes(it) && !untagged.has(it));
    return { ...hostOf(name, variables), tags: tags.sort() };
  });

  for (const name of untagged) omissions.push({ what: `group ${name}`, why: 'its name cannot be a tag' });
  if (secrets.size > 0) {
    omissions.push({ what: [...secrets].join(', '), why: 'each member logs in with a key of their own' });
  }
  const describe = (name: string): Described =>
    hosts.find((it) => it.name === name) ??
    hosts.find(({ address }) => address.toLowerCase() === name) ?? { name, address: name };
  return { hosts, describe, omissions };
}

interface RankedGroup {
  name: string;
  variables: Variables;
  /** With those of its children. */
  members: Set<string>;
}

/** Parents before their children, and equals by priority and then name. */
function rankedGroups({ groups, hosts }: Listing): RankedGroup[] {
  const depths = new Map<string, number>();
  function descend(name: string, depth: number): void {
    if (depth > MAX_GROUP_DEPTH) {
      throw new ReacherError(
        'invalid_input',
        `The group ${name} is its own child, or nested over ${MAX_GROUP_DEPTH} deep`,
      );
    }
    if (depth <= (depths.get(name) ?? -1)) return;
    depths.set(name, depth);
    for (const child of groups.get(name)?.children ?? []) descend(child, depth + 1);
  }
  for (const name of ['all', ...groups.keys()]) descend(name, name === 'all' ? 0 : 1);

  const priority = (name: string): number => Number(groups.get(name)?.variables.ansible_group_priority ?? 1);
  const ranked = [...depths].sort(
    ([a, its], [b, other]) => its - other || priority(a) - priority(b) || (a < b ? -1 : 1),
  );
  const members = new Map([['all', new Set(hosts.keys())]]);
  for (const [name] of ranked.slice(1).reverse()) {
    const { hosts: own = [], children = [] } = groups.get(name) ?? {};
    members.set(name, new Set([...own, ...[...children].flatMap((child) => [...(members.get(child) ?? [])])]));
  }
  return ranked.map(([name]) => ({
    name,
    variables: groups.get(name)?.variables ?? {},
    members: members.get(name) ?? new Set(),
  }));
}

function hostOf(name: string, given: Variables): Described {
  const variables: Variables = { ...given, inventory_hostname: name, inventory_hostname_short: name.split('.')[0] };
  let problem: string | undefined;

  /** Of Jinja, only `{{ name }}` is understood. */
  function filled(text: string, depth = 0): string {
    if (depth === MAX_TEMPLATE_DEPTH || text.length > MAX_VALUE_LENGTH) return text;
    const next = text.replace(/\{\{\s*(\w+)\s*\}\}/g, (whole, key: string) => {
      const value = variables[key];
      return typeof value === 'string' && value.length <= MAX_VALUE_LENGTH && !SECRET_VARIABLE.test(key)
        ? value
        : whole;
    });
    return filled(next, depth + 1);
  }

  function read(...keys: string[]): string | undefined {
    const key = keys.find((it) => variables[it] !== undefined && variables[it] !== null);
    const raw = key && variables[key];
    const value = typeof raw === 'string' ? filled(raw).trim() : undefined;
    if (!key || (value !== undefined && !/\{[{%]|\$ANSIBLE_VAULT/.test(value))) return value || undefined;
    problem ??= `its ${key} is encrypted, or a template that only Ansible can fill in`;
    return undefined;
  }

  const flags = ['ansible_ssh_args', 'ansible_ssh_common_args', 'ansible_ssh_extra_args'].flatMap((key) =>
    wordsOf(read(key) ?? ''),
  );
  const { options } = readSshArguments(flags);
  const connection = read('ansible_connection') ?? (name === 'localhost' && !read('ansible_host') ? 'local' : 'ssh');
  if (!OVER_SSH.test(connection)) problem = `Ansible reaches it by ${connection}, not SSH`;
  if (options.has('file')) problem ??= 'its route is in another ssh config (-F); import that file';
  const host: Described = {
    name: name.toLowerCase(),
    address: read('ansible_ssh_host', 'ansible_host') ?? name,
    port: read('ansible_ssh_port', 'ansible_port') ?? options.get('port'),
    login: read('ansible_ssh_user', 'ansible_user') ?? options.get('user'),
    os: /^(powershell|cmd)$/i.test(read('ansible_shell_type') ?? '') ? 'windows' : undefined,
    ...routeIn(options),
  };
  return problem ? { ...host, problem } : host;
}
