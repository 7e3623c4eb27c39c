import { quoted } from '../../command/quoted.js';
import { type Catalogue, firstObjection, type Given, HARMLESS, has, notKnown, type Objection } from '../entry.js';
import { findGrammar } from '../find.js';
import { opensSecret } from '../secrets.js';

export const FILES: Catalogue = {
  'ls stat readlink realpath namei lsattr getfacl getcap mountpoint': HARMLESS,
  find: { grammar: findGrammar },
  tree: {
    options: '-adfFghilpsuDCJnrtx -LIP= --du --dirsfirst --noreport --prune --filelimit= --charset=',
    operands: 'names',
  },
  du: {
    options: `-0abcDhHklLmPsSx -Bdt= --all --apparent-size --block-size= --bytes --total --max-depth= --human-readable
      --inodes --si --summarize --threshold= --time --time-style= --exclude= --one-file-system`,
    operands: 'names',
    tame: true,
  },
  file: { options: '-bhikLNs --brief --mime --mime-type --mime-encoding --dereference', operands: 'names' },
  cat: { options: '-AbeEnstTuv --show-all --number --squeeze-blank --show-ends', operands: 'files', tame: true },
  // A write to a call's `path` is judged as tee, so its reason must suit someone who ran no tee.
  tee: { grammar: (args) => (args.length > 1 ? 'it writes to files' : 'it writes the file') },
  tac: { options: '-br -s=', operands: 'files', tame: true },
  head: { options: '-#qvz -cn= --bytes= --lines= --quiet --verbose', operands: 'files', tame: true },
  tail: {
    options: '-#fFqvz -cns= --bytes= --lines= --follow --retry --pid= --quiet --verbose --sleep-interval=',
    operands: 'files',
    tame: true,
  },
  // Without a terminal a pager copies its input. An operand with a `+` is a command for it.
  'less more': {
    options: '-FNRSX',
    operands: 'files',
    check: ({ operands }) =>
      firstObjection(operands, ({ shape, text }) => (shape[0] === '+' ? notKnown(text) : undefined)),
  },
  wc: { options: '-clLmw --bytes --chars --lines --words --max-line-length', operands: 'files', tame: true },
  nl: { options: '-p -bdfhilnsvw=', operands: 'files', tame: true },
  od: { options: '-abcdfilosvx -AjNt= -w?', operands: 'files', tame: true },
  'hexdump hd': { options: '-bcCdovx -ens=', operands: 'files', tame: true },
  // A second operand is its output.
  xxd: {
    options: '-a -b -e -i -p -ps -u -c= -g= -l= -s=',
    words: true,
    stops: true,
    operands: /^\S*$/,
    check: opensOperands,
  },
  // An argument with a leading `@` is a file of further arguments.
  strings: { options: '-#adfw -ent=', operands: /^[^@]*$/, check: opensOperands },
  'base64 base32': { options: '-d -w= --decode --wrap=', operands: 'files' },
  'md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum': {
    options: '-bctz --check --tag --quiet --status --ignore-missing',
    operands: 'files',
    tame: true,
  },
  cmp: { options: '-bls -in= --silent --quiet', operands: 'files', tame: true },
  diff: {
    options: `-abBcdEiNpqrstTuwyZ -CIUWx= --brief --unified --context --side-by-side --suppress-common-lines --width=
      --recursive --new-file --exclude= --ignore-case --ignore-all-space --ignore-space-change --ignore-blank-lines
      --strip-trailing-cr --color --label=`,
    operands: 'names',
    check: checkDiff,
  },
};

/** What is surely no directory: a stream, a name with the extension of a text file, or a well-known file. */
const PLAIN_FILE =
  /^(-|\/dev\/(null|stdin|fd\/63))$|(^|\/)(\w*file|hosts|fstab|crontab|passwd|group|sudoers|\w+_config)([.~-][^/]*)?$|\.(conf|cfg|cnf|ini|toml|ya?ml|json|xml|txt|md|log|csv|tsv|list|lock|properties|service|timer|rules|sh|py|rb|php|[jt]s|html|css|sql|crt|pub|example)(?!\.d$)([.~_-][^/]*)?$/;

/** Given two directories, diff shows the files in them, even without `-r`. With `-N`, one of them need not exist. */
function checkDiff(given: Given): Objection {
  const objection = opensOperands(given);
  if (objection || has(given, '-q --brief')) return objection;
  const files = given.operands.filter(({ shape }) => PLAIN_FILE.test(shape)).length;
  if (files >= (has(given, '-r --recursive -N --new-file') ? 2 : 1)) return undefined;
  const below = opensOperands(given, true);
  return below && `${below}, if that is a directory; ${quoted('diff -q')} shows only names`;
}

export function opensOperands({ operands, places }: Given, trees = false): Objection {
  return firstObjection(operands, (path) => opensSecret(path, places, trees ? 'tree' : 'file'));
}
