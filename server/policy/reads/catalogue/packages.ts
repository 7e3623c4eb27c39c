import { type Catalogue, type Entry, NAMES, notKnown, valuesMatch } from '../entry.js';

/** No URL, and none of rpm's macros, which can run commands. */
const PACKAGE_NAMES = /^[\w./+*@ -]*$/;
const DPKG_QUERIES = '-l -L -s -S -p --list --listfiles --status --search --print-avail';

/** `--version` alone is a read for every program. The reason blames no option, since the program itself is the write. */
const onlyVersion = (flag: RegExp): Entry => ({
  grammar: (args, name) =>
    args.length > 0 && args.every(({ shape }) => flag.test(shape)) ? undefined : notKnown(name),
});

/** What is installed. Whatever may refresh an index from the network is left out. */
export const PACKAGES: Catalogue = {
  dpkg: {
    options: `${DPKG_QUERIES} -CV --audit --verify --get-selections --print-architecture --no-pager`,
    needs: `${DPKG_QUERIES} -C -V --audit --verify --get-selections --print-architecture`,
    operands: 'names',
  },
  'dpkg-query': { options: `${DPKG_QUERIES} -W -f= --show --showformat= --no-pager`, operands: 'names' },
  apt: {
    options: '-q',
    commands: {
      list: {
        options: '-a --installed --upgradable --upgradeable --all-versions --manual-installed',
        operands: 'names',
      },
      'show policy search depends rdepends': { options: '-a', operands: 'names' },
    },
  },
  'apt-cache': {
    commands: {
      'policy show showpkg search depends rdepends madison pkgnames stats': {
        options: '-n --names-only --installed',
        operands: 'names',
      },
    },
  },
  'apt-mark': { commands: { 'showhold showmanual showauto': NAMES } },
  'update-alternatives': { options: '--display= --list= --query= --get-selections' },
  rpm: {
    options:
      '-qacdfilR --query --all --last --changelog --requires --provides --whatprovides --whatrequires --qf= --queryformat=',
    needs: '-q --query',
    operands: PACKAGE_NAMES,
    // Before `-q`, `-i` is `--install`. A format may expand macros.
    check: (given) =>
      given.options.find(({ name }) => ['-i', '-q', '--query'].includes(name))?.name === '-i'
        ? notKnown('-i')
        : valuesMatch(given, '--qf --queryformat', /^([^%]|%-?\d*\{\w+(:date)?\})*$/),
  },
  'dnf yum': {
    options: '-q',
    commands: {
      list: { operands: /^installed( [\w.+* -]*)?$/ },
      history: { operands: /^((list|info)( \w+)?)?$/ },
    },
  },
  apk: { commands: { 'info list version policy': { options: '-aeILvW --installed', operands: PACKAGE_NAMES } } },
  pacman: { options: '-Qeiklmoqstu', needs: '-Q', operands: PACKAGE_NAMES },
  snap: { commands: { 'list services changes version connections': { options: '--all', operands: 'names' } } },
  'pip pip3': {
    options: '--disable-pip-version-check',
    // Before version 24.1, `list` asks the index for a newer pip.
    commands: { list: { options: '--format=', needs: '--disable-pip-version-check' }, 'freeze check': {}, show: NAMES },
  },
  'python python3 psql pg_dump mysql mariadb ssh curl wget': onlyVersion(/^-V+$/),
  'node npm ruby perl redis-server redis-cli': onlyVersion(/^-v+$/),
  php: { options: '-mv --ini', needs: '-v -m --ini' },
  java: { options: '-version', words: true, needs: '-version' },
  go: { commands: { version: {} } },
};
