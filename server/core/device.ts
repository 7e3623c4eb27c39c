export const PROVIDERS = ['tailscale', 'headscale'] as const;
export type Provider = (typeof PROVIDERS)[number];

/** A machine on the tailnet. */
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
