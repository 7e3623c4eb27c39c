import type { Access } from '../../core/access.js';
import type { SshAction } from '../../core/action.js';
import type { Scrubber } from '../../core/call.js';
import type { Drivers } from '../../core/ports/index.js';
import type { DeviceDirectory, Visible } from '../../core/ports/tailnet.js';
import type { Rule } from '../../core/rule.js';

type Identity = Pick<SshAction, 'host' | 'aliases' | 'tags' | 'via'>;

interface Dependencies {
  /** Absent when no tailnet is set up. */
  tailnet?: { directory: DeviceDirectory; scrub: Scrubber; close(): void };
  mayReach(host: Identity, rules: readonly Rule[]): boolean;
}

export function createTailnetDriver({ tailnet, mayReach }: Dependencies): Drivers['tailnet'] {
  function visible<T>(machines: readonly T[], access: Access, identify: (machine: T) => Identity): Visible<T>[] {
    return machines
      .map((machine) => ({ ...machine, ssh: mayReach(identify(machine), access.rules) }))
      .filter(({ ssh }) => ssh || access.member.role === 'admin');
  }

  return {
    resolve: () => [],
    open: (call) => ({
      async devices() {
        if (!tailnet) return undefined;
        call.conceal(tailnet.scrub);
        const devices = await tailnet.directory.devices({ fresh: true });
        // A device names itself, and must not pass for a registered host. ssh_exec knows it by its whole name too.
        const taken = new Set(call.access.hosts.map(({ name }) => name));
        const named = devices.map((it) => ({
          ...it,
          label: it.name,
          name: taken.has(it.name) ? it.fullName : it.name,
        }));
        return visible(named, call.access, ({ name, label, fullName, hostname, ips, tags }) => ({
          host: name,
          aliases: [label, fullName, hostname, ...ips],
          tags,
          via: 'tailnet',
        }));
      },
      hosts: () =>
        visible(call.access.hosts, call.access, ({ name, address, tags }) => ({
          host: name,
          aliases: [address],
          tags,
          via: 'registered',
        })),
    }),
    describe({ member }) {
      if (!tailnet) return 'No tailnet is set up (an admin sets TAILSCALE_API_KEY), so it lists only hosts.';
      return member.role === 'admin' ? 'You see every machine.' : 'You see those that a rule opens to you.';
    },
    close: async () => tailnet?.close(),
  };
}
