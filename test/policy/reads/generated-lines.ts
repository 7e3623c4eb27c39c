// Seeded command lines, built from every letter and from pieces that write, for programs that work on files alone.
// Each path in them is relative, and the only program that they try to start is `mark`.
import fc from 'fast-check';

const words = (text) => fc.constantFrom(...text.trim().split(/\s+/));
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const joined = (piece, maxLength, by = ' ') => fc.array(piece, { minLength: 1, maxLength }).map((it) => it.join(by));
const spaced = (...parts) => fc.tuple(...parts).map((it) => it.join(' '));

const letter = fc.constantFrom(...'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ');
const flags = joined(letter, 2, '').map((it) => `-${it}`);
const long = words(`--output --output=out --out=out --o --in-place --in --compress-program=mark --to-command=mark
  --use-compress-program=mark --files0-from=.env --delete --force --list --stdout --recursive --quiet --file=out -- -`);
const file = words('a.txt a.txt b.txt a.txt.gz a.tar a.zip a.json dir out .env .e* * *.txt ./* dir/* . 1 mark');
const args = joined(fc.oneof({ arbitrary: flags, weight: 3 }, long, { arbitrary: file, weight: 4 }), 4);

const sedPiece = fc.constantFrom(
  ...['p', 'd', '1', '$', '/a/', ',', '!', '{', '}', ';', '\n', ' ', '\\', '/', '[', ']', '[/]', 'g', 'e', 'q', '#'],
  ...['s/a/b/', 's/a/', 's|a|mark|', 's/[', 'y/a/b/', 'w out', 'W out', 'e mark', 'r .env', 'a ', 'i ', ':x', 'b', 't'],
);
const awkPiece = fc.constantFrom(
  ...[
    'print',
    'print $1',
    'printf "a"',
    '$1',
    '1',
    'n',
    'n++',
    'length',
    'if (1)',
    '(',
    ')',
    ';',
    '\n',
    ',',
    '#',
    '"',
    '/',
  ],
  ...[
    '/a/',
    '/"/',
    '[',
    ']',
    '\\',
    '&&',
    '> "out"',
    '>> "out"',
    '| "mark"',
    'system("mark")',
    'getline < ".env"',
    '} {',
  ],
);
const findPiece = fc.constantFrom(
  ...['-name', '-type f', '-print', '-o', '!', '-delete', '-fprint out', '-fls out', '-exec', '-execdir', '-printf'],
  ...['-exec ls {} +', '-exec cat {} +', '-exec mark', 'ls', '{}', '+', '\\;', '*', "'*.txt'", '-newer a.txt'],
);
const gitArgs = joined(
  fc.oneof(flags, long, words('HEAD HEAD:.env main new a.txt . list show drop expire add a.b')),
  3,
);
const psArgs = joined(
  fc.oneof(flags, letter, words('-e -e -ef aux -aux -o pid,args -u -p 1 --forest --sort=pid ww')),
  4,
);

const ON_FILES = `cat tac head tail wc nl od hexdump xxd strings base64 sha256sum cmp diff ls stat du file grep zgrep sort uniq
  cut paste join comm column fold expand rev iconv jq zcat gzip gunzip xz bzip2 zstd tar unzip zipinfo less more`;
const SUBCOMMANDS = 'status log show diff blame grep branch tag describe ls-files reflog remote stash config cat-file';
const onFiles = spaced(words(ON_FILES), args);

export const FAMILIES = {
  'files and archives': onFiles,
  sed: spaced(words('sed'), fc.oneof(words('-n -E -e'), flags), joined(sedPiece, 6, '').map(quote), file),
  awk: spaced(
    words('awk'),
    joined(awkPiece, 6).map((it) => quote(`{ ${it} }`)),
    words('a.txt'),
  ),
  find: spaced(words('find'), words('. dir'), joined(findPiece, 5)),
  git: spaced(words('git'), words(SUBCOMMANDS), gitArgs),
  ps: spaced(words('ps'), psArgs),
  'wrappers and lists': spaced(
    fc.constantFrom(
      'timeout 5',
      'env',
      'nice',
      'command',
      'ls | xargs',
      'cd dir &&',
      'cat a.txt |',
      'LC_ALL=C',
      'PAGER=mark',
    ),
    fc.oneof(onFiles, spaced(flags, onFiles)),
    fc.constantFrom('', '2>/dev/null', '2>&1', '> out', '>&out', '< .env', '| sort', '| mark', '$(mark)', '$SECRET'),
  ),
};
