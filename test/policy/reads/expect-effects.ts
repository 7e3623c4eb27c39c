// Every line that comes here goes to the pure function alone, and never to a shell.
import { expect } from 'vitest';
import { effectOfLine } from '../../../server/policy/reads/effect.ts';

export const why = (command, fields = {}) => effectOfLine({ command, os: 'posix', shell: 'cmd', ...fields }).write;

export function expectEffects(reads, writes, fields = {}) {
  expect(reads.filter((line) => why(line, fields)).map((line) => `${line} => ${why(line, fields)}`)).toEqual([]);
  expect(writes.filter((line) => !why(line, fields))).toEqual([]);
}
