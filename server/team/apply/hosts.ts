import { parseInput } from '../../core/input.js';
import { pinOf } from '../../store/host-keys.js';
import { allHosts } from '../../store/hosts.js';
import { pinHostKey } from '../machines/host-keys.js';
import { addHost, editHost, newHost, removeHost } from '../machines/hosts.js';
import { changedFields, writeHost } from './entries.js';
import type { TeamFile } from './file.js';
import type { Pass } from './pass.js';

export async function pruneHosts(pass: Pass, { hosts }: TeamFile): Promise<void> {
  const wanted = new Set(hosts?.map(({ name }) => name));
  for (const { name } of await allHosts(pass.context.db)) {
    if (!wanted.has(name)) await pass.extra('host', name, hosts, () => pass.perform(removeHost, { name }));
  }
}

export async function applyHosts(pass: Pass, { hosts }: TeamFile): Promise<void> {
  const stored = new Map((await allHosts(pass.context.db)).map((host) => [host.name, writeHost(host)]));
  await pass.each('hosts', hosts, async ({ key, ...given }) => {
    const host = newHost(given);
    const before = stored.get(host.name);
    const details = changedFields(before, writeHost(host));
    if (details.length > 0) {
      await (before ? pass.perform(editHost, host) : pass.perform(addHost, host));
      pass.report(before ? 'change' : 'add', 'host', host.name, details);
    }
    // A pin is never pruned: forgetting it would trust whichever key is shown next.
    if (key !== undefined) await applyKey(pass, host.name, key);
  });
}

async function applyKey(pass: Pass, name: string, key: string): Promise<void> {
  const input = parseInput(pinHostKey.input, { name, key });
  const { fingerprint } = input.key;
  const before = (await pinOf(pass.context.db, { via: 'registered', name }))?.key.fingerprint;
  if (before === fingerprint) return;
  await pass.perform(pinHostKey, input);
  pass.report(before ? 'change' : 'add', 'key', name, [before ? `${before} -> ${fingerprint}` : fingerprint]);
}
