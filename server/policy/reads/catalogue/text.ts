import { isKnown, literal, WILD, type Word } from '../../command/command.js';
import { checkAwk } from '../awk.js';
import {
  type Catalogue,
  firstObjection,
  type Given,
  HARMLESS,
  has,
  notKnown,
  type Objection,
  valuesOf,
} from '../entry.js';
import { mayNameSecret, opensSecret } from '../secrets.js';
import { checkSed } from '../sed.js';
import { opensOperands } from './files.js';

export const TEXT: Catalogue = {
  'tr numfmt expr': HARMLESS,
  'grep egrep fgrep': {
    options: `-#abcEFGhHiIlLnoPqrRsTUvwxzZ -ABCm= -e~ -f< --extended-regexp --fixed-strings --perl-regexp --regexp~ --file<
      --ignore-case --word-regexp --line-regexp --null-data --no-messages --invert-match --max-count= --byte-offset
      --line-number --line-buffered --with-filename --no-filename --only-matching --quiet --silent --binary-files= --text
      --recursive --dereference-recursive --include= --exclude= --exclude-dir= --files-without-match --files-with-matches
      --count --null --before-context= --after-context= --context= --no-group-separator --color --colour`,
    operands: 'names',
    tame: true,
    check: (given) => checkSearch(given, has(given, '-r -R --recursive --dereference-recursive')),
  },
  // These are scripts, which hand their options on.
  'zgrep zegrep bzgrep xzgrep zstdgrep': {
    options: '-acEFhHilLnoPqsvwx -ABCem=',
    operands: 'names',
    check: (given) => checkSearch(given, false),
  },
  rg: {
    options: `-cFHiIlnNoPqsSvwx -ABCgmtT= -e~ --count --fixed-strings --ignore-case --smart-case --line-number --glob= --type=
      --files-with-matches --no-heading --only-matching --max-count= --context= --color= --json`,
    operands: 'names',
    check: (given) => checkSearch(given, true),
  },
  sed: {
    options: '-nErsuz -e= --quiet --silent --expression= --regexp-extended --separate --unbuffered --null-data --posix',
    operands: 'names',
    check: checkSed,
  },
  'awk gawk mawk nawk': { options: '-Fv=', stops: true, operands: 'names', tame: true, check: checkAwk },
  jq: {
    options: `-acCejMnrRsS --raw-output --compact-output --slurp --null-input --raw-input --sort-keys --exit-status --tab
      --indent= --unbuffered --stream --arg== --argjson==`,
    operands: 'names',
    check: (given) =>
      checkFilter(given, (filter) => !/(?<![\w.])(env|import|include|modulemeta)\b|\bENV\b/.test(filter)),
  },
  // Two programs have this name, and they agree on little but paths. One takes a first operand for a file if it can.
  yq: {
    options: '-r',
    operands: 'names',
    check: (given) => checkFilter(given, (filter) => /^\.[\w.[\]-]*$/.test(filter)) ?? opensOperands(given),
  },
  sort: {
    options: `-bcCdfghiMmnrRsuVz -kSt= --numeric-sort --human-numeric-sort --general-numeric-sort --version-sort --reverse
      --unique --stable --ignore-case --key= --field-separator=`,
    operands: 'files',
  },
  // A second operand is its output.
  uniq: {
    options: '-cdDiuz -fsw= --count --repeated --unique --ignore-case',
    stops: true,
    operands: /^\S*$/,
    check: opensOperands,
  },
  cut: {
    options:
      '-nsz -bcdf= --bytes= --characters= --delimiter= --fields= --complement --only-delimited --output-delimiter=',
    operands: 'files',
    tame: true,
  },
  paste: { options: '-sz -d= --serial --delimiters=', operands: 'files', tame: true },
  join: { options: '-i -12aejotv= --header', operands: 'files', tame: true },
  comm: { options: '-123z --total', operands: 'files', tame: true },
  column: { options: '-tJLx -cNoRs= --table --separator=', operands: 'files', tame: true },
  'fold fmt': { options: '-#s -w= --width=', operands: 'files', tame: true },
  'expand unexpand': { options: '-t=', operands: 'files', tame: true },
  rev: { operands: 'files', tame: true },
  iconv: { options: '-cls -ft= --from-code= --to-code=', operands: 'files' },
};

function checkSearch(given: Given, recursive: boolean): Objection {
  const { operands, places } = given;
  const patternFirst = !has(given, '-e -f --regexp --file');
  // A wildcard in the pattern's place may become the pattern and some files.
  const paths = operands.filter(({ shape }, index) => index > 0 || !patternFirst || !isKnown(shape));
  if (!recursive) return firstObjection(paths, (path) => opensSecret(path, places));
  const extent = picksHarmlessFiles(given) ? 'some' : 'tree';
  const roots = operands.length > Number(patternFirst) ? paths : [...paths, literal('.')];
  return firstObjection(roots, (root) => opensSecret(root, places, extent));
}

/** grep searches a file that no `--include` names unless an `--include` comes before every `--exclude`. */
function picksHarmlessFiles(given: Given): boolean {
  const first = given.options.find(({ name }) => name === '--include' || name === '--exclude');
  const isHarmless = ({ text }: Word): boolean =>
    /^[\w*-]+\.\w+$/.test(text) && !mayNameSecret(text.toLowerCase().replaceAll('*', WILD));
  return first?.name === '--include' && valuesOf(given, '--include').every(isHarmless);
}

function checkFilter({ operands: [filter, ...files], places }: Given, reads: (filter: string) => boolean): Objection {
  // An unquoted `.items[]` is a wildcard to the shell.
  if (filter && !(isKnown(filter.shape) ? reads(filter.shape) : /^\.[\w.]*(\[\d*\][\w.]*)+$/.test(filter.text))) {
    return `the filter ${notKnown(filter.text)}`;
  }
  return firstObjection(files, (file) => opensSecret(file, places));
}
