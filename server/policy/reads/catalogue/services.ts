import { isKnown } from '../../command/command.js';
import { type Catalogue, type Given, NAMES, type Objection, valuesMatch, valuesOf } from '../entry.js';

/** systemd, logs, and the servers that can test their own configuration. None may be told of another configuration. */
export const SERVICES: Catalogue = {
  systemctl: {
    options: `-alqr -noptP= --system --user --type= --state= --failed --property= --all --full --reverse --value --quiet
      --no-pager --no-legend --legend= --lines= --output= --plain --timestamp= --with-dependencies --no-ask-password`,
    alone: true,
    commands: {
      'status cat is-active is-failed is-enabled is-system-running get-default': NAMES,
      'list-units list-unit-files list-timers list-sockets list-jobs list-dependencies list-automounts': NAMES,
      show: { operands: 'names', check: checkProperties },
    },
  },
  journalctl: {
    options: `-#aefklmNqrx -cDFgoptu= -SU~ -bn? --system --user --merge --directory= --file= --namespace= --since~ --until~
      --cursor= --after-cursor= --boot --unit= --user-unit= --identifier= --priority= --facility= --grep= --case-sensitive
      --dmesg --output= --output-fields= --lines --reverse --show-cursor --utc --catalog --no-hostname --no-full --full --all
      --follow --no-tail --quiet --no-pager --pager-end --fields --field= --list-boots --disk-usage --verify --header`,
    operands: 'names',
    check: checkJournal,
  },
  'systemd-analyze': {
    options: '--no-pager --system --user --iterations=',
    alone: true,
    commands: { 'time blame critical-chain security calendar timestamp timespan unit-paths exit-status': NAMES },
  },
  'systemd-cgls': { options: '-alku --no-pager --all --full', operands: 'names' },
  'systemd-cgtop': { options: '-1bcimprt -dn= --batch --depth= --iterations= --order=', operands: 'names' },
  timedatectl: {
    options: '-a -p= --no-pager --all --value --property=',
    alone: true,
    commands: { 'status show list-timezones timesync-status show-timesync': {} },
  },
  hostnamectl: { options: '--static --transient --pretty --json=', alone: true, commands: { 'status hostname': {} } },
  localectl: { options: '--no-pager', alone: true, commands: { 'status list-locales': {} } },
  loginctl: {
    options: '-al -p= --no-pager --no-legend --value --property=',
    alone: true,
    commands: { 'list-sessions list-users session-status user-status show-session show-user': NAMES },
  },
  coredumpctl: { options: '-1r -nSU= --no-pager --since= --until=', alone: true, commands: { 'list info': NAMES } },
  service: { stops: true, operands: /^\w[\w@.-]* status$/ },
  supervisorctl: { commands: { 'status pid version': NAMES } },
  'fail2ban-client': { operands: /^(status( [\w-]+)?|version|banned)$/ },
  ausearch: { options: '-i -m= -k= -c= -x= -p= -ts= -te= -ua= -sv= --start= --end= --interpret', words: true },
  nginx: { options: '-qtTvV', needs: '-t -T -v -V' },
  'apachectl apache2ctl httpd apache2': {
    stops: true,
    respell: (args) => args.map((word) => ({ ...word, shape: word.shape.replace(/^configtest$/, '-t') })),
    options: '-MStvV',
    needs: '-t -S -M -v -V',
  },
  sshd: { options: '-tT', needs: '-t -T' },
  // It has no configuration unless it is given one, and another than its own might load Lua.
  haproxy: {
    options: '-c -q -V -v -vv -f=',
    words: true,
    needs: '-c -v -vv',
    check: (given) => valuesMatch(given, '-f', /^\/etc\/haproxy\/haproxy\.cfg$/),
  },
  pg_isready: { options: '-q' },
  caddy: { commands: { 'version list-modules': {} } },
  'named-checkconf': { options: '-z' },
  postconf: { options: '-dhMn', operands: /^[\w ]*$/ },
  postqueue: { options: '-jp', needs: '-p -j' },
  mailq: {},
  pg_lsclusters: { options: '-h' },
};

/** The record of a crash holds the environment of the process, and may hold its memory. */
function checkJournal(given: Given): Objection {
  const fields = valuesOf(given, '-F --field --output-fields');
  const isWhole = valuesMatch(given, '-o --output', /^(?!=?(verbose|json|export))/) !== undefined;
  const picked = isWhole ? [...given.operands, ...valuesOf(given, '-t -u --identifier --unit')] : [];
  const crash = [...fields, ...picked].find(({ shape }) => /coredump/i.test(shape));
  return crash && 'the record of a crash holds the environment of the process: use `coredumpctl info`';
}

function checkProperties(given: Given): Objection {
  const properties = valuesOf(given, '-p -P --property');
  const plain = properties.every(
    ({ shape }) => isKnown(shape) && /^\w/.test(shape) && !/Environment(?!Files)|Credential/i.test(shape),
  );
  if (properties.length > 0 && plain) return undefined;
  return "`systemctl show` prints a unit's environment, unless `-p` names other properties";
}
