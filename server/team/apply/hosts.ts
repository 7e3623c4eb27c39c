import { bastionsOf, type Host, MAX_HOPS } from '../../core/host.js';
import { parseInput } from '../../core/input.js';
import { pinOf } from '../../store/host-keys.js';
import { allHosts, saveHost } from '../../store/hosts.js';
import { clearCredentialsIfMoved } from '../apis/connection-routes.js';
import { pinHostKey } from '../machines/host-keys.js';
import { addHost, editHost, newHost, removeHost } from '../machines/hosts.js';
import { changedFields, writeHost } from './entries.js';
import type { TeamFile } from './file.js';
import type { Pass } from './pass.js';

export async function pruneHosts(pass: Pass, { hosts }: TeamFile): Promise<void> {
  const wanted = new Set(hosts?.map(({ name }) => name));
  const stored = await allHosts(pass.context.db);
  const hops = hopsAmong(stored);
  for (const { name } of stored.sort((a, b) => hops(b) - hops(a))) {
    if (!wanted.has(name)) await pass.extra('host', name, hosts, () => pass.perform(removeHost, { name }));
  }
}

export async function applyHosts(pass: Pass, { hosts = [] }: TeamFile): Promise<void> {
  const { db } = pass.context;
  const stored = new Map((await allHosts(db)).map((host) => [host.name, host]));
  const entries = hosts.map(({ key, ...given }, index) => ({ host: newHost(given), key, index }));
  const cleared = new Map<string, number>();
  // Routes that the file replaces are cleared first. Part of an old route and part of a new one could form a loop.
  for (const { host } of entries) {
    const before = stored.get(host.name);
    if (before) cleared.set(host.name, await clearCredentialsIfMoved(db, before, host));
    if (before?.via && before.via !== host.via) await saveHost(db, { ...before, via: null });
  }
  const hops = hopsAmong([...stored.values(), ...entries.map(({ host }) => host)]);
  for (const { host, key, index } of entries.sort((a, b) => hops(a.host) - hops(b.host))) {
    await pass.at(['hosts', index], async () => {
      if (hops(host) > MAX_HOPS)
        bastionsOf(host, new Map([...stored, ...entries.map((it) => [it.host.name, it.host] as const)]));
      await applyHost(pass, host, stored.get(host.name), cleared.get(host.name));
      // A pin is never pruned: forgetting it would trust whichever key is shown next.
      if (key !== undefined) await applyKey(pass, host.name, key);
    });
  }
}

/** Counts a host's bastions, up to one too many. Of two hosts with one name, the later counts. */
function hopsAmong(hosts: readonly Host[]): (host: Host) => number {
  const vias = new Map(hosts.map(({ name, via }) => [name, via]));
  const count = (via: string | null | undefined, hops: number): number =>
    via && hops <= MAX_HOPS ? count(vias.get(via), hops + 1) : hops;
  return ({ via }) => count(via, 0);
}

async function applyHost(pass: Pass, host: Host, before: Host | undefined, cleared = 0): Promise<void> {
  const details = changedFields(before && writeHost(before), writeHost(host));
  if (details.length === 0) return;
  await (before ? pass.perform(editHost, host) : pass.perform(addHost, host));
  if (cleared > 0) details.push(`credentials deleted with the old route: ${cleared}`);
  pass.report(before ? 'change' : 'add', 'host', host.name, details);
}

async function applyKey(pass: Pass, name: string, key: string): Promise<void> {
  const input = parseInput(pinHostKey.input, { name, key });
  const { fingerprint } = input.key;
  const before = (await pinOf(pass.context.db, { via: 'registered', name }))?.key.fingerprint;
  if (before === fingerprint) return;
  await pass.perform(pinHostKey, input);
  pass.report(before ? 'change' : 'add', 'key', name, [before ? `${before} -> ${fingerprint}` : fingerprint]);
}
