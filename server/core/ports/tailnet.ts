import type { Device } from '../device.js';
import type { Host } from '../host.js';

/** Reading the list reaches no machine, so there is nothing to judge. */
export type TailnetPlan = never;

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
