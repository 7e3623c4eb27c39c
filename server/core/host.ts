import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { CredentialLabel } from './credential.js';
import type { Device } from './device.js';
import { ReacherError } from './errors.js';
import { choice, clearable, flag, line, nameSchema } from './input.js';

export const SYSTEMS = ['posix', 'windows'] as const;

export const loginSchema = z
  .string()
  .trim()
  .regex(/^[^\p{C}:,]{1,100}$/u, 'expected a login name of up to 100 characters');

const addressSchema = z
  .string()
  .trim()
  .toLowerCase()
  .max(253)
  .overwrite((text) => text.replace(/^\[(.*)\]$/, '$1').replace(/\.$/, ''))
  .refine(
    (text) => /^\w[\w.-]*$/.test(text) || z.ipv6().safeParse(text.replace(/%[\w.-]+$/, '')).success,
    'expected a host name or an IP address alone; the port and the login have their own fields',
  );

/** A tag is kept without its `tag:` prefix. */
const tagSchema = z
  .string()
  .overwrite((text) => text.trim().replace(/^tag:/i, ''))
  .pipe(nameSchema);

/** A registered machine that runs an SSH server. Adding, editing, the team file and the CLI all derive from this. */
export const hostSchema = z.strictObject({
  name: nameSchema,
  address: addressSchema,
  port: z.coerce.number().int().min(1).max(65_535),
  login: clearable(loginSchema),
  os: choice(SYSTEMS),
  tags: z
    .array(tagSchema)
    .max(50)
    .overwrite((tags) => [...new Set(tags)]),
  /** The registered host through which it is reached, and which resolves its address. */
  via: clearable(nameSchema),
  /** What it is for. Claude is shown it. */
  description: clearable(line(200)),
  /** Whether old equipment may use algorithms that are no longer safe. */
  legacyAlgorithms: flag,
});
export type Host = z.infer<typeof hostSchema>;

/** What a new host has unless it says otherwise, and what an export therefore leaves out. */
export const HOST_DEFAULTS: Omit<Host, 'name' | 'address'> = {
  port: 22,
  login: null,
  os: 'posix',
  tags: [],
  via: null,
  description: null,
  legacyAlgorithms: false,
};

/** How many hosts may stand between Reacher and another. */
export const MAX_HOPS = 3;

/** The hosts through which `host` is reached, beginning with the one that Reacher dials. Throws if there is no such way. */
export function bastionsOf(host: Host, hosts: ReadonlyMap<string, Host>): Host[] {
  const bastions: Host[] = [];
  for (let { via } = host; via !== null; ) {
    const bastion = hosts.get(via);
    if (!bastion)
      throw new ReacherError('invalid_input', `via: there is no host ${via}`, { hint: 'Register it first.' });
    const way = [host, ...bastions.toReversed(), bastion].map(({ name }) => name).join(' via ');
    if (via === host.name || bastions.includes(bastion)) throw new ReacherError('invalid_input', `${way} is a loop`);
    if (bastions.unshift(bastion) > MAX_HOPS)
      throw new ReacherError('invalid_input', `${way} is more than ${MAX_HOPS} hops`);
    via = bastion.via;
  }
  return bastions;
}

/** The way through these bastions, nearest to the target first. An approval is bound to it. */
export function describeRoute(bastions: readonly Host[]): string {
  const hopOf = ({ name, login, address, port }: Host): string =>
    `via ${name} at ${login ? `${login}@` : ''}${address}:${port}`;
  return bastions.map(hopOf).reverse().join(', ');
}

/** What a host rule knows a machine by. */
export interface HostIdentity {
  host: string;
  /** Other names of the same machine. Denies and asks match them too. */
  aliases: string[];
  /** Without the `tag:` prefix. */
  tags: string[];
  via: 'registered' | 'tailnet';
}

export function identityOfHost({ name, address, tags }: Host): HostIdentity {
  return { host: name, aliases: [address], tags, via: 'registered' };
}

const namesIn = new WeakMap<readonly Host[], Set<string>>();

/** A device names itself, and must not inherit what the rules allow on a registered host of that name. */
export function identityOfDevice(
  { name, fullName, hostname, ips, tags }: Device,
  hosts: readonly Host[],
): HostIdentity {
  const taken = namesIn.get(hosts) ?? new Set(hosts.map((it) => it.name));
  namesIn.set(hosts, taken);
  const host = taken.has(name) ? fullName : name;
  return { host, aliases: [name, fullName, hostname, ...ips], tags, via: 'tailnet' };
}

/** What a host key is pinned to: a registered host's name, or a device's whole MagicDNS name. */
export interface MachineId {
  via: 'registered' | 'tailnet';
  name: string;
}

export interface HostKey {
  /** `SHA256:…`, as ssh-keygen prints it. */
  fingerprint: string;
  /** Such as `ssh-ed25519`. Null when an admin gave the fingerprint alone. */
  type: string | null;
}

/** Reads a public key in SSH's wire format, which starts with its type (RFC 4253, section 6.6). */
export function describeKey(blob: Buffer): HostKey {
  const digest = createHash('sha256').update(blob).digest('base64').replace(/=+$/, '');
  const type = /^[\w@.-]{1,64}$/.exec(blob.toString('latin1', 4, 4 + (blob[3] ?? 0)))?.[0] ?? null;
  return { fingerprint: `SHA256:${digest}`, type };
}

/** A member has one stored key. Its `destination` says how it came to be, and the seal covers that. */
export function sshKeyLabel(memberId: string, source: 'generated' | 'imported'): CredentialLabel {
  return { kind: 'ssh', name: 'key', memberId, destination: source };
}

/** Fewer than the ten unfinished logins at which a bastion's sshd begins to drop new ones. */
const TESTED_AT_ONCE = 8;

/** Tests several hosts, and gives the results in their order. */
export async function testInTurns<T>(names: readonly string[], test: (name: string) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  const waiting = names.entries();
  async function work(): Promise<void> {
    for (const [index, name] of waiting) results[index] = await test(name);
  }
  await Promise.all(Array.from({ length: TESTED_AT_ONCE }, work));
  return results;
}
