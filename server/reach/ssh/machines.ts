import type { Device } from '../../core/device.js';
import { ReacherError } from '../../core/errors.js';
import {
  bastionsOf,
  describeRoute,
  type Host,
  type HostIdentity,
  identityOfDevice,
  identityOfHost,
  type MachineId,
} from '../../core/host.js';
import { listNames } from '../../core/ports/driver.js';
import type { DeviceDirectory } from '../../core/ports/tailnet.js';

/** A registered host or a tailnet device. */
export interface Machine extends HostIdentity {
  id: MachineId;
  address: string;
  port: number;
  /** The address and port, with the way there: behind two bastions, one address may be two machines. */
  endpoint: string;
  os: Host['os'];
  defaultLogin: string | undefined;
  /** Set for a device whose list names no system, as Headscale's does not. */
  osAssumed?: boolean;
  /** The host through which it is reached. */
  bastion?: Machine;
  description?: string | null;
  legacyAlgorithms?: boolean;
}

/** A machine's bastions in the order they are dialled, and then itself. */
export function wayTo(machine: Machine): Machine[] {
  return machine.bastion ? [...wayTo(machine.bastion), machine] : [machine];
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
  const byName = new WeakMap<readonly Host[], Map<string, Host>>();

  function fromHost(host: Host, hosts: readonly Host[]): Machine {
    const { name, address, port, login, os, description, legacyAlgorithms } = host;
    const named = byName.get(hosts) ?? new Map(hosts.map((it) => [it.name, it]));
    byName.set(hosts, named);
    const bastions = bastionsOf(host, named);
    const last = bastions.at(-1);
    return {
      ...identityOfHost(host),
      id: { via: 'registered', name },
      address,
      port,
      endpoint: `${address}:${port} ${describeRoute(bastions)}`.trimEnd(),
      os,
      defaultLogin: login ?? defaultLogin,
      description,
      legacyAlgorithms,
      bastion: last && fromHost(last, hosts),
    };
  }

  function fromDevice(device: Device, { hosts }: View): Machine {
    const { fullName, ips, os } = device;
    const address = ips.find((ip) => ip.includes('.')) ?? ips[0] ?? '';
    return {
      ...identityOfDevice(device, hosts),
      id: { via: 'tailnet', name: fullName },
      address,
      port: devicePort,
      endpoint: `${address}:${devicePort}`,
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
    registered: (view) => view.hosts.map((host) => fromHost(host, view.hosts)).filter(view.sees),
    devices: async (view) => visible(await directory.devices(), view),
    async named(typed, view) {
      const name = typed.trim().toLowerCase().replace(/\.$/, '');
      return (
        view.hosts
          .filter((host) => host.name === name)
          .map((host) => fromHost(host, view.hosts))
          .find(view.sees) ??
        deviceNamed(name, await directory.devices(), view) ??
        deviceNamed(name, await directory.devices({ fresh: true }), view)
      );
    },
  };
}
