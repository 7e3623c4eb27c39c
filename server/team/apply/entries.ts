import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Connection } from '../../core/connection.js';
import { describeAuth } from '../../core/connection-auth.js';
import { inYamlTerms } from '../../core/formats/yaml.js';
import type { Host, HostKey } from '../../core/host.js';
import { choice, flag, nameSchema } from '../../core/input.js';
import { emailSchema, type Member, ROLES } from '../../core/member.js';
import { presetNamed } from '../../core/presets.js';
import { referenceSchema } from '../../core/team-file.js';
import { presetSchema, settingsSchema } from '../apis/connection-input.js';
import { addHost } from '../machines/hosts.js';
import type { RuleDraft } from '../rules/rule-input.js';

/** Something as the file writes it. A field that is undefined is left out. */
export type Entry = Record<string, unknown>;

export const memberEntry = z.strictObject({
  email: emailSchema,
  role: choice(ROLES).default('member'),
  groups: z
    .array(nameSchema)
    .max(200)
    .nullish()
    .transform((groups) => [...new Set(groups)].sort()),
  // Without a default: a file that is behind must not let back in someone who was just disabled.
  disabled: flag.optional(),
});

export const connectionEntry = settingsSchema.extend({
  name: nameSchema,
  preset: presetSchema.optional(),
  credential: referenceSchema.optional(),
});

export const hostEntry = z.looseObject({ key: z.string().optional() }).transform(({ key, ...fields }, context) => {
  const host = addHost.input.safeParse(fields, { error: inYamlTerms });
  for (const issue of host.error?.issues ?? []) context.addIssue({ ...issue });
  return host.success ? { ...host.data, key } : z.NEVER;
});

const unlessEmpty = <T extends object>(it: T): T | undefined => (Object.keys(it).length > 0 ? it : undefined);

export function writeMember({ email, role, groups, status }: Member): Entry {
  return { email, role, groups: unlessEmpty(groups.toSorted()), disabled: status === 'disabled' || undefined };
}

/** Without what its preset gives. */
export function writeConnection({ name, origin, pathPrefix, auth, headers, ...connection }: Connection): Entry {
  const preset = presetNamed(connection.preset);
  const isPresets = isDeepStrictEqual(auth, preset?.auth ?? { type: 'bearer' });
  const { type: _, ...options } = auth;
  const own = Object.entries(headers).filter(([header, value]) => preset?.headers?.[header] !== value);
  return {
    name,
    preset: preset?.name,
    origin: origin + pathPrefix === preset?.origin ? undefined : origin + pathPrefix,
    auth: isPresets ? undefined : describeAuth(auth),
    ...(!isPresets && auth.type !== 'header' && auth.type !== 'query' && options),
    headers: unlessEmpty(Object.fromEntries(own)),
    private: connection.private || undefined,
  };
}

export function writeHost({ name, address, port, login, os, tags }: Host): Entry {
  return {
    name,
    address,
    port: port === 22 ? undefined : port,
    login: login ?? undefined,
    os: os === 'posix' ? undefined : os,
    tags: unlessEmpty(tags),
  };
}

/** With the type where `ssh-keygen -l` puts it, so that a host with several keys is asked for this one. */
export function writeKey({ fingerprint, type }: HostKey): string {
  if (type === 'ssh-rsa') return `${fingerprint} (RSA)`;
  const bits = /^ecdsa-sha2-nistp(\d+)$/.exec(type ?? '')?.[1];
  return bits ? `${bits} ${fingerprint} (ECDSA)` : fingerprint;
}

export function writeRule({ effect, audience, target, adminApproval }: RuleDraft): Entry {
  const { kind, ...who } = audience;
  const { kind: _, ...what } = target;
  const order = ['connection', 'methods', 'path', 'host', 'login', 'command', 'dirs', 'site'];
  const fields = Object.entries(what).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  return {
    effect,
    ...(kind === 'everyone' ? { everyone: true } : who),
    ...Object.fromEntries(fields),
    adminApproval: adminApproval || undefined,
  };
}

/** One line for each field that differs. With no `before`, one for each field but the name. */
export function changedFields(before: Entry | undefined, after: Entry): string[] {
  const shown = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? '(unset)'));
  return Object.keys({ ...before, ...after })
    .filter((key) => key !== 'name' && key !== 'email' && !isDeepStrictEqual(before?.[key], after[key]))
    .map((key) => `${key}: ${before ? `${shown(before[key])} -> ` : ''}${shown(after[key])}`);
}
