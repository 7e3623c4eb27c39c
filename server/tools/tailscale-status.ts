import { z } from 'zod';
import type { Device } from '../core/device.js';
import { ReacherError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import type { Plan, Ports } from '../core/ports/index.js';
import type { Visible } from '../core/ports/tailnet.js';
import type { Annotations, Result } from '../core/tool.js';
import { DAY_MS } from '../core/wall-clock.js';

const WARN_DAYS = 14;
const SET_UP = 'An admin sets TAILSCALE_API_KEY for a tailnet, or runs "reacher host add" and adds a rule.';
const NO_STATUS = 'online selects only devices: it is not known whether a registered host is up.';

export const name = 'tailscale_status';

export const description =
  'List tailnet devices (status, OS, IPs, tags) and registered hosts. ' +
  'Where ssh is true, ssh_exec takes the name. Changes nothing.';

export const schema = z.object({
  filter: z.string().trim().toLowerCase().max(253).optional().describe('Part of a name, tag or OS, or tag:x'),
  online: z.boolean().optional(),
});
type Args = z.infer<typeof schema>;

export const annotations: Annotations = {
  title: 'List machines',
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};

export const needs = ['tailnet'] as const;

export function plan(): Plan {
  return {};
}

export async function handler({ filter = '', online }: Args, { tailnet }: Pick<Ports, 'tailnet'>): Promise<Result> {
  const registered = tailnet.hosts();
  const hosts = registered
    .filter((host) => matches(filter, host, [host.address, host.description ?? '']))
    .map(showHost);
  const all = await tailnet.devices().catch((error: unknown) => {
    if (!(error instanceof ReacherError)) throw error;
    throw new ReacherError(error.code, error.message, { hint: error.hint, fields: { hosts } });
  });
  if (!all && registered.length === 0) {
    throw new ReacherError('not_configured', 'No tailnet is set up, and no host is open to you', { hint: SET_UP });
  }

  const count = (status: Device['status']): number => all?.filter((it) => it.status === status).length ?? 0;
  const devices = (all ?? [])
    .filter((device) => online === undefined || device.status === (online ? 'online' : 'offline'))
    .filter((device) => matches(filter, device, [device.hostname], [device.fullName, ...device.ips]))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(showDevice);
  const summary = { total: all?.length ?? 0, online: count('online'), offline: count('offline') };
  const note = online !== undefined && hosts.length > 0 ? NO_STATUS : undefined;
  // The summary counts devices, so without a tailnet its zeros must not come before the hosts.
  return all ? { success: true, summary, note, hosts, devices } : { success: true, note, hosts, devices, summary };
}

/** `whole` names match only in full, since all of a tailnet's share most of their text. */
function matches(filter: string, { name, os, tags }: Device | Host, others: string[], whole: string[] = []): boolean {
  const tag = /^tag\s*:\s*(.*)/.exec(filter)?.[1];
  if (tag !== undefined) return tags.some((it) => it.toLowerCase() === tag);
  return whole.includes(filter) || [name, os, ...tags, ...others].some((it) => it.toLowerCase().includes(filter));
}

function showHost({ name, address, port, login, os, tags, ssh, via, description: about }: Visible<Host>): object {
  return {
    name,
    address,
    port,
    login,
    os,
    tags: tags.map((tag) => `tag:${tag}`),
    ssh,
    via: via ?? undefined,
    description: about ?? undefined,
  };
}

function showDevice(device: Visible<Device>): object {
  const { name, hostname, status, os, ips, clientVersion = null, lastSeen, tags, ssh, keyExpires } = device;
  const expiring = keyExpires && keyExpires.getTime() - Date.now() < WARN_DAYS * DAY_MS;
  return {
    name,
    hostname,
    status,
    os: os || null,
    ips,
    clientVersion,
    lastSeen: lastSeen?.toISOString().replace('.000', '') ?? null,
    tags: tags.map((tag) => `tag:${tag}`),
    ssh,
    ...(expiring && { warning: expiryWarning(keyExpires) }),
  };
}

function expiryWarning(at: Date): string {
  return `Its key ${at.getTime() < Date.now() ? 'expired' : 'expires'} on ${at.toISOString().slice(0, 10)}`;
}
