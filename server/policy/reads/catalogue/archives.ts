import { literal, type Word } from '../../command/command.js';
import type { Catalogue } from '../entry.js';

export const ARCHIVES: Catalogue = {
  'zcat bzcat xzcat zstdcat lz4cat': { options: '-fq', operands: 'files' },
  'gzip gunzip xz unxz zstd unzstd': {
    options: '-#cdfklqtv --stdout --decompress --list --test',
    needs: '-c -l -t --stdout --list --test',
    operands: 'files',
  },
  'bzip2 bunzip2': {
    options: '-cdfkqtv --stdout --decompress --test',
    needs: '-c -t --stdout --test',
    operands: 'files',
  },
  tar: {
    options: '-tvzjJ -f< --list --verbose --file< --gzip --bzip2 --xz --zstd --wildcards --exclude= --full-time',
    needs: '-t --list',
    operands: 'names',
    respell: withDash,
  },
  // After the archive, a word with a dash is the name of a member.
  unzip: { options: '-lqtvZ', needs: '-l -t -v -Z', stops: true, operands: 'names' },
  zipinfo: { options: '-12hlmstv', operands: 'names' },
};

/** `tar tfz x` is `tar -tzf x`. */
function withDash(args: readonly Word[]): readonly Word[] {
  const [letters = ''] = /^[a-z]+$/i.exec(args[0]?.shape ?? '') ?? [];
  if (!letters) return args;
  return [literal(`-${letters.replace('f', '')}${letters.includes('f') ? 'f' : ''}`), ...args.slice(1)];
}
