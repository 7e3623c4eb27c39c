import { networkInterfaces } from 'node:os';
import type { Device } from '../../core/device.js';

/**
 * A shell on Reacher's own machine could read the master key. That device has an address of this machine or, behind a
 * userspace tailscaled, where no interface has it, one of `names`.
 */
export function withoutOwnDevice(devices: Device[], names: readonly string[], machine = networkInterfaces()): Device[] {
  const addresses = Object.values(machine).flatMap((entries = []) =>
    entries.filter(({ internal }) => !internal).map(({ address }) => address),
  );
  const own = new Set([...names, ...addresses].map((it) => it.toLowerCase()));
  return devices.filter(
    ({ name, fullName, hostname, ips }) => ![name, fullName, hostname, ...ips].some((it) => own.has(it.toLowerCase())),
  );
}
