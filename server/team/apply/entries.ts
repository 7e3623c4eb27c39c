import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { CONNECTION_DEFAULTS, type Connection, optionsOf } from '../../core/connection.js';
import { describeAuth } from '../../core/connection-auth.js';
import { isObject } from '../../core/formats/json.js';
import { HOST_DEFAULTS, type Host, type HostKey } from '../../core/host.js';
import { choice, flag } from '../../core/input.js';
import { emailSchema, groupSchema, type Member, ROLES } from '../../core/member.js';
import { presetNamed } from '../../core/presets.js';
import { referenceSchema } from '../../core/team-file.js';
import { newConnectionSchema } from '../apis/connection-input.js';
import { newHostSchema } from '../machines/hosts.js';
import { ruleInputSchema } from '../rules/rule-input.js';

/** Something as the file writes it. A field that is undefined is left out. */
export type Entry = Record<string, unknown>;

export const memberEntry = z.strictObject({
  email: emailSchema,
  role: choice(ROLES).default('member'),
  groups: z
    .array(groupSchema)
    .max(200)
    .nullish()
    .transform((groups) => [...new Set(groups)].sort()),
  // Without a default: a file that is behind must not let back in someone who was just disabled.
  disabled: flag.optional(),
});

export const connectionEntry = newConnectionSchema.extend({ credential: referenceSchema.optional() });

export const hostEntry = newHostSchema.extend({ key: z.string().optional() });

export const ruleEntry = z
  .unknown()
  .refine((entry) => !(isObject(entry) && 'for' in entry), {
    path: ['for'],
    error: 'this would start again at each apply; write its end, as in until: 2027-01-31T18:00Z',
  })
  .pipe(ruleInputSchema);

function withoutDefaults(fields: Entry, defaults: Entry): Entry {
  return Object.fromEntries(Object.entries(fields).filter(([key, value]) => !isDeepStrictEqual(value, defaults[key])));
}

const unlessEmpty = <T extends object>(it: T): T | undefined => (Object.keys(it).length > 0 ? it : undefined);

export function writeMember({ email, role, groups, status }: Member): Entry {
  return { email, role, groups: unlessEmpty(groups.toSorted()), disabled: status === 'disabled' || undefined };
}

/** Without what its preset gives. */
export function writeConnection(connection: Connection): Entry {
  const { name, origin, pathPrefix, auth, headers } = connection;
  const preset = presetNamed(connection.preset);
  const isPresets = isDeepStrictEqual(auth, preset?.auth ?? { type: 'bearer' });
  // An option of the preset's that was cleared is written empty, or the preset would give it again.
  const inherited = preset?.auth.type === auth.type ? Object.keys(preset.auth) : [];
  const cleared = Object.fromEntries(inherited.map((option) => [option, option === 'parameters' ? {} : '']));
  const { type: _, ...options } = { ...cleared, ...auth };
  const own = Object.entries(headers).filter(([header, value]) => preset?.headers?.[header] !== value);
  return {
    name,
    preset: preset?.name,
    origin: origin + pathPrefix === preset?.origin ? undefined : origin + pathPrefix,
    auth: isPresets ? undefined : describeAuth(auth),
    ...(!isPresets && auth.type !== 'header' && auth.type !== 'query' && options),
    ...withoutDefaults({ ...optionsOf(connection), headers: Object.fromEntries(own) }, CONNECTION_DEFAULTS),
  };
}

export function writeHost(host: Host): Entry {
  return withoutDefaults(host, HOST_DEFAULTS);
}

/** With the type where `ssh-keygen -l` puts it, so that a host with several keys is asked for this one. */
export function writeKey({ fingerprint, type }: HostKey): string {
  if (type === 'ssh-rsa') return `${fingerprint} (RSA)`;
  const bits = /^ecdsa-sha2-nistp(\d+)$/.exec(type ?? '')?.[1];
  return bits ? `${bits} ${fingerprint} (ECDSA)` : fingerprint;
}

/** One line for each field that differs. With no `before`, one for each field but the name. */
export function changedFields(before: Entry | undefined, after: Entry): string[] {
  const shown = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? '(unset)'));
  return Object.keys({ ...before, ...after })
    .filter((key) => key !== 'name' && key !== 'email' && !isDeepStrictEqual(before?.[key], after[key]))
    .map((key) => `${key}: ${before ? `${shown(before[key])} -> ` : ''}${shown(after[key])}`);
}
