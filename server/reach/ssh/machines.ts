import type { SshAction } from '../../core/action.js';
import { ReacherError } from '../../core/errors.js';
import type { Host, MachineId } from '../../core/host.js';
import { listNames } from '../../core/ports/driver.js';
import type { Device, DeviceDirectory } from '../../core/ports/tailnet.js';

export type Identity = Pick<SshAction, 'host' | 'aliases' | 'tags' | 'via'>;

/** A registered host or a tailnet device. */
export interface Machine extends Identity {
  id: MachineId;
  address: string;
  port: number;
  os: Host['os'];
  defaultLogin: string | undefined;
}

/** The machines that one caller may know of. */
export interface View {
  hosts: readonly Host[];
  sees(machine: Identity): boolean;
}

export interface Machines {
  registered(view: View): Machine[];
  devices(view: View): Promise<Machine[]>;
  /** The tailnet is asked only when no registered host has the name. */
  named(name: string, view: View): Promise<Machine | undefined>;
}

interface Dependencies {
  directory: DeviceDirectory;
  defaultLogin: string | undefined;
  devicePort: number;
}

export function createMachines({ directory, defaultLogin, devicePort }: Dependencies): Machines {
  function fromHost({ name, address, port, login, os, tags }: Host): Machine {
    const id = { via: 'registered', name } as const;
    return {
      id,
      via: id.via,
      host: name,
      aliases: [address],
      tags,
      address,
      port,
      os,
      defaultLogin: login ?? defaultLogin,
    };
  }

  function fromDevice({ name, fullName, hostname, ips, os, tags }: Device, { hosts }: View): Machine {
    return {
      id: { via: 'tailnet', name: fullName.toLowerCase() },
      via: 'tailnet',
      // A device names itself, and must not inherit what the rules allow on a registered host of that name.
      host: hosts.some((host) => host.name === name) ? fullName : name,
      aliases: [name, fullName, hostname, ...ips],
      tags,
      address: ips.find((ip) => ip.includes('.')) ?? ips[0] ?? '',
      port: devicePort,
      os: os.toLowerCase() === 'windows' ? 'windows' : 'posix',
      defaultLogin,
    };
  }

  const visible = (devices: readonly Device[], view: View): Machine[] =>
    devices.map((device) => fromDevice(device, view)).filter((machine) => machine.address && view.sees(machine));

  function deviceNamed(name: string, devices: readonly Device[], view: View): Machine | undefined {
    const exact = devices.filter((it) => [it.name, it.fullName, ...it.ips].some((its) => its.toLowerCase() === name));
    const meant = exact.length > 0 ? exact : devices.filter(({ hostname }) => hostname.toLowerCase() === name);
    const seen = visible(meant, view);
    if (seen.length <= 1) return seen[0];
    throw new ReacherError('invalid_input', `Several devices call themselves ${name}`, {
      hint: `Name one of: ${listNames(
        seen.map(({ id }) => id.name),
        600,
      )}.`,
    });
  }

  return {
    registered: (view) => view.hosts.map(fromHost).filter(view.sees),
    devices: async (view) => visible(await directory.devices(), view),
    async named(typed, view) {
      const name = typed.trim().toLowerCase().replace(/\.$/, '');
      return (
        view.hosts
          .filter((host) => host.name === name)
          .map(fromHost)
          .find(view.sees) ??
        deviceNamed(name, await directory.devices(), view) ??
        deviceNamed(name, await directory.devices({ fresh: true }), view)
      );
    },
  };
}
