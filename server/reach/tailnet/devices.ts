import { z } from 'zod';
import type { Device, Provider } from '../../core/device.js';

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
const texts = z
  .array(z.string())
  .nullish()
  .transform((values) => values ?? []);

/** "Never" is spelled as nothing, as an empty string, and as the zero time of Go or Unix. */
const instant = text.transform((value) => (Date.parse(value) > 0 ? new Date(value) : undefined));

const status = z
  .boolean()
  .nullish()
  .transform((online): Device['status'] => (typeof online !== 'boolean' ? 'unknown' : online ? 'online' : 'offline'));

function bareTags(tags: string[]): string[] {
  return [...new Set(tags.map((tag) => tag.replace(/^tag:/, '')))];
}

const tailscaleDevice = z
  .object({
    name: z.string(),
    hostname: text,
    addresses: texts,
    os: text,
    tags: texts,
    connectedToControl: status,
    clientVersion: text,
    lastSeen: instant,
    expires: instant,
    keyExpiryDisabled: z.boolean().nullish(),
    isExternal: z.boolean().nullish(),
  })
  .transform((it): Device => {
    const fullName = it.name.toLowerCase().replace(/\.$/, '');
    return {
      // Another tailnet names and tags a shared-in device, and may use the same words as ours.
      name: it.isExternal ? fullName : fullName.replace(/\..*/s, ''),
      fullName,
      hostname: it.hostname,
      ips: it.addresses,
      os: it.os,
      tags: it.isExternal ? [] : bareTags(it.tags),
      status: it.connectedToControl,
      clientVersion: it.clientVersion || undefined,
      lastSeen: it.lastSeen,
      keyExpires: it.keyExpiryDisabled ? undefined : it.expires,
    };
  });

const headscaleNode = z
  .object({
    givenName: z.string(),
    name: text,
    ipAddresses: texts,
    online: status,
    lastSeen: instant,
    expiry: instant,
    // Older releases split the tags in force into forced and valid ones. `invalidTags` are only the node's claim.
    tags: texts,
    forcedTags: texts,
    validTags: texts,
  })
  .transform(
    (it): Device => ({
      name: it.givenName.toLowerCase(),
      // The list does not give Headscale's domain, and a node needs a name that is not a registered host's.
      fullName: `${it.givenName.toLowerCase()}.headscale`,
      hostname: it.name,
      ips: it.ipAddresses,
      os: '',
      tags: bareTags([...it.tags, ...it.forcedTags, ...it.validTags]),
      status: it.online,
      lastSeen: it.lastSeen,
      keyExpires: it.expiry,
    }),
  );

/** Where each provider lists its devices, and how to read the list. */
export const DEVICE_LISTS: Record<Provider, { path: string; schema: z.ZodType<Device[]> }> = {
  tailscale: {
    path: '/api/v2/tailnet/-/devices',
    schema: z.object({ devices: z.array(tailscaleDevice).nullable() }).transform(({ devices }) => devices ?? []),
  },
  headscale: {
    path: '/api/v1/node',
    schema: z.object({ nodes: z.array(headscaleNode) }).transform(({ nodes }) => nodes),
  },
};
