import { type Catalogue, HARMLESS, NAMES, namesHost, notKnown, valuesOf } from '../entry.js';
import { psGrammar } from '../ps.js';

const NUMBERS = /^[\d ]*$/;

/** The machine, its processes, memory and accounts. */
export const SYSTEM: Catalogue = {
  'uname arch nproc uptime free vmstat lscpu lsmem lsns lslocks lsipc ipcs lsmod getconf locale lsb_release': HARMLESS,
  'id whoami groups logname tty w pidof pstree pwdx cal getenforce sestatus systemd-detect-virt runlevel': HARMLESS,
  ps: { grammar: psGrammar, pids: true },
  pgrep: {
    options:
      '-acfilnovwx -dgGOPrstuU= --full --list-name --list-full --count --newest --oldest --exact --parent= --euid=',
    operands: 'names',
  },
  top: { options: '-1bcHiS -dEenopuU= -w?', needs: '-b', operands: NUMBERS, pids: true },
  pmap: { options: '-dpqxX', operands: NUMBERS, pids: true },
  // A word with a `+` is an option too, and only `+D`, `+d`, `+L` and `+c` are listed.
  lsof: {
    options: '-alnNPRtUVwX -cdpu= -Fgis?',
    operands: /^(?!.*\+(?![DdLc]\d*( |$)))/s,
    pids: true,
    check: (given) =>
      namesHost([...valuesOf(given, '-i'), ...given.operands].filter(({ shape }) => shape.includes('@'))),
  },
  fuser: { options: '-46amMsuv -n= --verbose --mount', operands: 'names' },
  iostat: { options: '-cdhkmNstxyz -p?', operands: 'names' },
  iotop: { options: '-abkoPqt -dnpu= --batch --only --processes --accumulated --iter=', needs: '-b --batch' },
  mpstat: { options: '-Au -IP=', operands: NUMBERS },
  pidstat: { options: '-dhHIlrRstuvw -CGp=', operands: NUMBERS, pids: true },
  sar: { options: '-AbBdhpqrRStuvwW -nPs= -e= -f<', operands: /^(ALL|[\d ])*$/ },
  slabtop: { options: '-o -s= --once --sort=', needs: '-o --once' },
  numastat: { options: '-cmnz -p=' },
  // An operand without a `+` sets the clock.
  date: {
    options: '-Ru -d~ -r= -I? --date~ --reference= --utc --iso-8601 --rfc-3339= --rfc-email',
    operands: /^(\+.*)?$/,
    check: ({ operands: [, second] }) => second && notKnown(second.text),
  },
  hostname: { options: '-aAdfiIs --fqdn --long --short --domain --ip-address --all-ip-addresses' },
  dmesg: {
    options: `-deHJkPrtTuwWx -fl= -L? --ctime --human --kernel --level= --facility= --follow --follow-new --decode --reltime
      --notime --nopager --color --json --time-format= --since~ --until~`,
  },
  sysctl: { options: '-abenN -r= --all --values --names --pattern=', operands: /^(?!.*[./]{2})[\w./ -]*$/ },
  modinfo: { options: '-adlnp -F=', operands: 'names' },
  lspci: { options: '-bDkmntv -ds=' },
  lsusb: { options: '-tv -ds=' },
  lshw: { options: '-short -json -businfo -quiet -sanitize -class= -C= -c=', words: true },
  dmidecode: { options: '-q -st= --type= --string=' },
  sensors: { options: '-Afju', operands: 'names' },
  'nvidia-smi': { options: '-L -q -i= -d= --query-gpu= --query-compute-apps= --format=', words: true },
  'aa-status apparmor_status': { options: '--enabled --json --verbose' },
  getsebool: { options: '-a', operands: 'names' },
  who: { options: '-abdHlmpqrstTuw --all --boot', operands: /^(am i)?$/ },
  users: {},
  'last lastb': { options: '-#aFiRwx -f< -npst= --since= --until= --limit= --time-format=', operands: 'names' },
  lastlog: { options: '-btu= --user= --time= --before=' },
  // `hosts` would ask a name server, and `shadow` holds secrets.
  getent: { commands: { 'passwd group services protocols': NAMES } },
  chage: { options: '-il --list', needs: '-l --list', operands: 'names' },
  crontab: { options: '-l -u=', needs: '-l' },
  atq: {},
};
