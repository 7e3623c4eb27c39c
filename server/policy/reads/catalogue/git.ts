import { isRooted } from '../../command/paths.js';
import {
  type Catalogue,
  type Entry,
  firstObjection,
  type Given,
  has,
  NAMES,
  notKnown,
  type Objection,
  valuesMatch,
} from '../entry.js';
import { opensSecret } from '../secrets.js';

const DIFF = `-abpRsuwz -CMU? -GS= --patch --no-patch --stat --shortstat --numstat --summary --name-only --name-status --raw
  --unified --color --no-color --word-diff --color-words --diff-filter= --ignore-all-space --ignore-space-change --check
  --no-ext-diff --no-renames --find-renames --abbrev --relative`;
const LOG = `${DIFF} -#gi -n= --oneline --graph --decorate --no-decorate --all --branches --tags --remotes --pretty --format
  --abbrev-commit --date= --since~ --until~ --after~ --before~ --author= --committer= --grep= --max-count= --skip= --merges
  --no-merges --first-parent --reverse --follow --left-right --count --relative-date`;
const REFS = '--list --contains --no-contains --merged --no-merged --points-at= --sort= --format= --color --no-color';

const history: Entry = { options: LOG, operands: 'names', check: (given) => checkFormat(given) ?? checkPaths(given) };

export const GIT: Catalogue = {
  git: {
    before: '-P -C/ --no-pager --no-optional-locks',
    commands: {
      status: {
        options: '-bsvz -u? --short --branch --porcelain --long --untracked-files --ignored',
        operands: 'names',
      },
      'log show rev-list': history,
      shortlog: { options: '-ens --all --since~ --until~ --no-merges --summary --numbered', operands: 'names' },
      diff: { options: `${DIFF} --cached --staged --quiet --exit-code`, operands: 'names', check: checkPaths },
      blame: { options: '-elsw -L= --date= --porcelain', operands: 'names', check: checkPaths },
      'cat-file': { options: '-epst', operands: 'names', check: checkPaths },
      grep: {
        options: '-cEFhHiIlnPvw -ABCe= --cached --line-number --ignore-case',
        operands: 'names',
        check: checkPaths,
      },
      branch: {
        options: `-arv ${REFS} --all --remotes --verbose --show-current`,
        operands: 'names',
        check: checkListing,
      },
      tag: { options: `-l -n? ${REFS}`, operands: 'names', check: checkListing },
      describe: {
        options: '--all --tags --long --always --dirty --abbrev --exact-match --contains --match=',
        operands: 'names',
      },
      'rev-parse': {
        options:
          '-q --short --abbrev-ref --verify --show-toplevel --git-dir --is-inside-work-tree --symbolic-full-name',
        operands: 'names',
      },
      'ls-files': {
        options: '-cdimosz --cached --deleted --modified --others --ignored --exclude-standard',
        operands: 'names',
      },
      'ls-tree': { options: '-dlrt --name-only', operands: 'names' },
      'show-ref for-each-ref': {
        options: '--heads --tags --count= --sort= --format=',
        operands: 'names',
        check: checkFormat,
      },
      'merge-base': { options: '--is-ancestor', operands: 'names' },
      'check-ignore count-objects': { options: '-vH', operands: 'names' },
      reflog: { options: '-# -n= --date= --all', alone: true, commands: { 'show HEAD': NAMES } },
      remote: { options: '-v --verbose', alone: true, commands: { 'get-url': NAMES } },
      stash: { commands: { list: {}, show: { options: '-p --stat', operands: 'names' } } },
      worktree: { commands: { list: {} } },
      submodule: { commands: { status: {} } },
      // Whatever follows the name is a value to set, even `--list`. A lone word without a dot may be a subcommand.
      config: {
        options: '-l --list --get --get-all --global --system --local --show-origin',
        stops: true,
        operands: /^(list|[\w-]+\.\S+)?$/,
      },
      version: {},
    },
  },
};

/** To show a signature, git starts gpg. */
function checkFormat(given: Given): Objection {
  return valuesMatch(given, '--format --pretty --sort', /^(?!.*(%[-+ ]?G|signature))/s);
}

/** An operand may be `revision:path`. Outside a repository, `git diff` compares whole directories. */
function checkPaths({ operands, places }: Given): Objection {
  return firstObjection(operands, (word) => {
    const shape = word.shape.replace(/^.*:/s, '');
    if (shape === '.' || shape === '') return undefined;
    return opensSecret({ ...word, shape }, places, isRooted(shape) || shape.startsWith('../') ? 'tree' : 'file');
  });
}

/** Without one of these options, an operand is a branch or tag to create. */
function checkListing(given: Given): Objection {
  const [name] = given.operands;
  const lists = has(given, '-l --list --contains --no-contains --merged --no-merged --points-at');
  return name && !lists ? `${notKnown(name.text)} without \`--list\`` : checkFormat(given);
}
