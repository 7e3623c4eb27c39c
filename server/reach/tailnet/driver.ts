import type { Access } from '../../core/access.js';
import type { Scrubber } from '../../core/call.js';
import { type HostIdentity, identityOfDevice, identityOfHost } from '../../core/host.js';
import type { Drivers } from '../../core/ports/index.js';
import type { DeviceDirectory, Visible } from '../../core/ports/tailnet.js';
import { mayReachHost } from '../../policy/host.js';

interface Dependencies {
  /** Absent when no tailnet is set up. */
  tailnet?: { directory: DeviceDirectory; scrub: Scrubber; close(): void };
}

export function createTailnetDriver({ tailnet }: Dependencies): Drivers['tailnet'] {
  function visible<T>(machines: readonly T[], access: Access, identify: (machine: T) => HostIdentity): Visible<T>[] {
    return machines
      .map((machine) => {
        const identity = identify(machine);
        return { ...machine, name: identity.host, ssh: mayReachHost(identity, access.rules) };
      })
      .filter(({ ssh }) => ssh || access.member.role === 'admin');
  }

  return {
    resolve: () => [],
    open: (call) => ({
      async devices() {
        if (!tailnet) return undefined;
        call.conceal(tailnet.scrub);
        const devices = await tailnet.directory.devices({ fresh: true });
        return visible(devices, call.access, (device) => identityOfDevice(device, call.access.hosts));
      },
      hosts: () => visible(call.access.hosts, call.access, identityOfHost),
    }),
    describe({ member }) {
      if (!tailnet) return 'No tailnet is set up (an admin sets TAILSCALE_API_KEY), so it lists only hosts.';
      return member.role === 'admin' ? 'You see every machine.' : 'You see those that a rule opens to you.';
    },
    close: async () => tailnet?.close(),
  };
}
