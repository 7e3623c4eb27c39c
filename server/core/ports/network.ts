/** How the server's own network lets traffic out, as the settings describe it. */
export interface Network {
  /** The proxy for each scheme. Its user and password are in the URL. */
  proxies: { http?: URL; https?: URL };
  /** The targets that are dialled without a proxy. */
  exemptions: readonly Exemption[];
  /** Further certificate authorities, each in PEM. */
  authorities: readonly string[];
}

/** One entry of NO_PROXY. */
export interface Exemption {
  /** `*`, a domain, which covers the names under it too, an address, or a range in CIDR. */
  pattern: string;
  port?: number;
}

export const OPEN_NETWORK: Network = { proxies: {}, exemptions: [], authorities: [] };
