import type { Device } from '../../core/device.js';
import { ReacherError } from '../../core/errors.js';
import type { HostIdentity } from '../../core/host.js';
import { type Host, identityOfDevice, identityOfHost, type MachineId } from '../../core/host.js';
import { listNames } from '../../core/ports/driver.js';
import type { DeviceDirectory } from '../../core/ports/tailnet.js';

/** A registered host or a tailnet device. */
export interface Machine extends HostIdentity {
  id: MachineId;
  address: string;
  port: number;
  os: Host['os'];
  defaultLogin: string | undefined;
  /** Set for a device whose list names no system, as Headscale's does not. */
  osAssumed?: boolean;
  /** The host through which it is reached. */
  bastion?: string;
}

/** The machines that one caller may know of. */
export interface View {
  hosts: readonly Host[];
  sees(machine: HostIdentity): boolean;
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
  function fromHost(host: Host): Machine {
    const { name, address, port, login, os } = host;
    const id = { via: 'registered', name } as const;
    return {
      ...identityOfHost(host),
      id,
      address,
      port,
      os,
      defaultLogin: login ?? defaultLogin,
      bastion: host.via ?? undefined,
    };
  }

  function fromDevice(device: Device, { hosts }: View): Machine {
    const { fullName, ips, os } = device;
    return {
      ...identityOfDevice(device, hosts),
      id: { via: 'tailnet', name: fullName },
      address: ips.find((ip) => ip.includes('.')) ?? ips[0] ?? '',
      port: devicePort,
      os: os.toLowerCase() === 'windows' ? 'windows' : 'posix',
      osAssumed: !os,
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
