import { type Catalogue, NAMES, namesHost } from '../entry.js';

const ONE_NAME = /^[\w.:@-]*$/;

/** The state of the host's own network. Whatever sends a packet, such as `ping`, `dig` or `curl`, is left out. */
export const NETWORK: Catalogue = {
  ss: {
    options: `-046adeHilmMnoOpsStTuwxZ -Af= --all --listening --numeric --processes --tcp --udp --unix --summary --info
      --extended --memory --options --no-header --ipv4 --ipv6`,
    operands: 'names',
    check: ({ operands }) => namesHost(operands),
  },
  netstat: {
    options: '-46aegilnoprstuvwWx --all --listening --numeric --programs --tcp --udp --route --statistics --interfaces',
  },
  // ip takes any start of a word for the word, and `ip link s` is `set`, so each spelling is listed.
  ip: {
    options:
      '-4 -6 -s -stats -d -details -br -brief -o -oneline -j -json -p -pretty -c -color -h -human --brief --color',
    words: true,
    stops: true,
    operands:
      /^((a|addr|address|l|link|r|ro|route|n|neigh|neighbou?r|ru|rule|maddr|netconf|tunnel)( (show|sh|list|ls)( .*)?)?|(a|addr|r) s( .*)?|(r|ro|route) get .*|netns( list)?)$/,
  },
  bridge: { operands: /^(link|fdb|vlan|mdb)( show( .*)?)?$/ },
  tc: { options: '-s -d -j -p', words: true, stops: true, operands: /^(qdisc|class|filter)( (show|ls)( .*)?)?$/ },
  ifconfig: { options: '-as', stops: true, operands: ONE_NAME },
  route: { options: '-46en' },
  arp: { options: '-aenv -i=', operands: /^[\d.]*$/ },
  ethtool: { options: '-acgiklS', operands: ONE_NAME },
  nstat: { options: '-asz', needs: '-s', operands: 'names' },
  'iptables ip6tables': {
    options: '-LSnvwx -t= --list --list-rules --numeric --verbose --line-numbers --table= --exact',
    needs: '-L -S --list --list-rules',
    operands: 'names',
  },
  'iptables-save ip6tables-save': { options: '-c -t=' },
  // nft joins its operands into a script.
  nft: { options: '-ajnst', operands: /^list [\w -]+$/ },
  ipset: { commands: { list: { options: '-nt', operands: 'names' } } },
  ufw: { operands: /^(status( verbose| numbered)?|app list|version|show \w+)$/ },
  'firewall-cmd': {
    options: `--state --list-all --list-all-zones --list-ports --list-services --list-rich-rules --list-interfaces
      --get-active-zones --get-default-zone --get-zones --zone= --permanent`,
  },
  conntrack: { options: '-CLSn -dps= --count --dump --stats', needs: '-L -C -S --count --dump --stats' },
  networkctl: { options: '-als --no-pager --no-legend --all', alone: true, commands: { 'list status lldp': NAMES } },
  resolvectl: { options: '--no-pager', alone: true, commands: { status: NAMES, 'statistics dns domain': {} } },
  nmcli: {
    options: '-pt -fg=',
    stops: true,
    operands:
      /^((g|general)( status)?|(d|dev|device)( status| show( \S+)?)?|(c|con|connection)( show( --active| \w[\w.-]*)?)?)?$/,
  },
  chronyc: { options: '-n', commands: { 'tracking activity': {}, 'sources sourcestats': { options: '-av' } } },
  tailscale: { commands: { status: { options: '--json' }, ip: { options: '-46' }, version: {} } },
};
