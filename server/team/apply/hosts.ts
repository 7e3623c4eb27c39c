import { parseInput } from '../../core/input.js';
import { pinOf } from '../../store/host-keys.js';
import { allHosts } from '../../store/hosts.js';
import { pinHostKey } from '../machines/host-keys.js';
import { addHost, editHost, removeHost } from '../machines/hosts.js';
import { changedFields, writeHost } from './entries.js';
import type { TeamFile } from './file.js';
import type { Run } from './pass.js';

export async function pruneHosts(run: Run, { hosts }: TeamFile): Promise<void> {
  const wanted = new Set(hosts?.map(({ name }) => name));
  for (const { name } of await allHosts(run.context.db)) {
    if (!wanted.has(name)) await run.extra('host', name, hosts, () => run.perform(removeHost, { name }));
  }
}

export async function applyHosts(run: Run, { hosts }: TeamFile): Promise<void> {
  const stored = new Map((await allHosts(run.context.db)).map((host) => [host.name, writeHost(host)]));
  await run.each('hosts', hosts, async ({ key, ...host }) => {
    const before = stored.get(host.name);
    const details = changedFields(before, writeHost(host));
    if (details.length > 0) {
      await (before ? run.perform(editHost, host) : run.perform(addHost, host));
      run.report(before ? 'change' : 'add', 'host', host.name, details);
    }
    // A pin is never pruned: forgetting it would trust whichever key is shown next.
    if (key !== undefined) await applyKey(run, host.name, key);
  });
}

async function applyKey(run: Run, name: string, key: string): Promise<void> {
  const input = parseInput(pinHostKey.input, { name, key });
  const { fingerprint } = input.key;
  const before = (await pinOf(run.context.db, { via: 'registered', name }))?.key.fingerprint;
  if (before === fingerprint) return;
  await run.perform(pinHostKey, input);
  run.report(before ? 'change' : 'add', 'key', name, [before ? `${before} -> ${fingerprint}` : fingerprint]);
}
