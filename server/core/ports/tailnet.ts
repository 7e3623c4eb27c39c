export type TailnetPlan = never;
export type TailnetPort = never;

export interface Device {
  /** The first label of its MagicDNS name, which is unique in the tailnet. */
  name: string;
  /** The whole MagicDNS name. */
  fullName: string;
  /** What the machine calls itself. Two devices may share it. */
  hostname: string;
  ips: string[];
  os: string;
  /** Without the `tag:` prefix. */
  tags: string[];
  status: 'online' | 'offline' | 'unknown';
}

/** The tailnet's devices, without Reacher's own. */
export interface DeviceDirectory {
  /** Empty without a tailnet. Served from memory unless `fresh`, or never yet read. */
  devices(options?: { fresh: boolean }): Promise<readonly Device[]>;
}
