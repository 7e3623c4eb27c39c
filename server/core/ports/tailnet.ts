import type { Host } from '../host.js';

/** Reading the list reaches no machine, so there is nothing to judge. */
export type TailnetPlan = never;

export interface Device {
  /** The first label of its MagicDNS name, which is unique in the tailnet. A shared-in device has its whole name. */
  name: string;
  /** The whole MagicDNS name, or for Headscale `NAME.headscale`. */
  fullName: string;
  /** What the machine calls itself. Two devices may share it. */
  hostname: string;
  ips: string[];
  os: string;
  /** Without the `tag:` prefix. */
  tags: string[];
  status: 'online' | 'offline' | 'unknown';
  clientVersion?: string;
  lastSeen?: Date;
  /** Absent when its key never expires. */
  keyExpires?: Date;
}

/** The tailnet's devices, without Reacher's own. */
export interface DeviceDirectory {
  /** Empty without a tailnet. Served from memory unless `fresh`, never yet read, or too old to judge by. */
  devices(options?: { fresh: boolean }): Promise<readonly Device[]>;
}

/** `ssh` says whether a rule lets the member reach the machine. */
export type Visible<Machine> = Machine & { ssh: boolean };

/** A member sees the machines that a rule lets them reach, and an admin all. */
export interface TailnetPort {
  /** As the API lists them now; undefined without a tailnet. */
  devices(): Promise<Visible<Device>[] | undefined>;
  hosts(): Visible<Host>[];
}
