import ipaddr from 'ipaddr.js';

/** `private` needs an admin's say; `forbidden` is never dialled. */
export type AddressClass = 'public' | 'private' | 'forbidden';

const cidrs = (...ranges: string[]): [ipaddr.IPv4 | ipaddr.IPv6, number][] => ranges.map((r) => ipaddr.parseCIDR(r));

const FORBIDDEN = cidrs(
  '0.0.0.0/8', // this host, RFC 1122
  '169.254.0.0/16', // link-local, RFC 3927; most clouds' metadata
  '224.0.0.0/3', // multicast, RFC 5771; reserved and broadcast, RFC 1112
  '192.0.0.0/24', // protocol assignments, RFC 6890; Oracle's metadata
  '168.63.129.16/32', // Azure's wire server
  '100.100.100.200/32', // Alibaba's metadata
  'fe80::/10', // link-local, RFC 4291
  'ff00::/8', // multicast, RFC 4291
  'fd00:ec2::/32', // AWS's metadata
  'fd20:ce::254/128', // Google's metadata
  'fd00:c1::a9fe:a9fe/128', // Oracle's metadata
  '2001::/32', // Teredo, RFC 4380, and
  '64:ff9b:1::/48', // local NAT64, RFC 8215: both hide an IPv4 address
);
const IPV4_COMPATIBLE = cidrs('::/96'); // RFC 4291, deprecated; holds the unspecified address too
const IPV4_AT_END = cidrs('::ffff:0:0/96', '::ffff:0:0:0/96', '64:ff9b::/96'); // RFC 4291, RFC 6145, RFC 6052
const SIX_TO_FOUR = cidrs('2002::/16'); // RFC 3056
const GLOBAL_IPV6 = cidrs('2000::/3'); // RFC 3587

function within(ip: ipaddr.IPv4 | ipaddr.IPv6, ranges: ReturnType<typeof cidrs>): boolean {
  return ranges.some(([base, bits]) => ip.kind() === base.kind() && ip.match(base, bits));
}

/** Classifies an IP address. Whatever does not parse is forbidden. */
export function classify(address: string): AddressClass {
  if (!ipaddr.isValid(address)) return 'forbidden';
  const ip = ipaddr.parse(address);
  if (ip.range() === 'loopback') return 'private';
  if (within(ip, FORBIDDEN) || within(ip, IPV4_COMPATIBLE)) return 'forbidden';
  if (within(ip, IPV4_AT_END)) return classify(ip.toByteArray().slice(12).join('.'));
  if (within(ip, SIX_TO_FOUR)) return classify(ip.toByteArray().slice(2, 6).join('.'));
  const routed = ip.kind() === 'ipv4' || within(ip, GLOBAL_IPV6);
  return routed && ip.range() === 'unicast' ? 'public' : 'private';
}

/** Whether `address` is loopback, or one of `own`, however it is spelt. */
export function isLocal(address: string, own: readonly string[]): boolean {
  const ip = ipaddr.process(address);
  return ip.range() === 'loopback' || own.some((other) => ipaddr.process(other).toString() === ip.toString());
}

const METADATA_NAMES =
  /^(metadata|metadata\.google\.internal|metadata\.goog|metadata\.tencentyun\.com|instance-data(\..+\.internal)?)$/;
/** Names without a dot, and those that RFC 6761, RFC 6762, RFC 8375 and ICANN keep out of public DNS. */
const INTERNAL_NAMES = /^[^.]+$|\.(localhost|localdomain|local|internal|home\.arpa|lan|corp|home|svc)$/;

/** Classifies a name by its spelling alone, for when a proxy or a bastion resolves it. */
export function classifyName(host: string): AddressClass {
  const name = host.toLowerCase().replace(/\.+$/, '');
  if (METADATA_NAMES.test(name)) return 'forbidden';
  return INTERNAL_NAMES.test(name) ? 'private' : 'public';
}
