import { isKnown, type Word } from '../../command/command.js';
import { type Catalogue, HARMLESS, notKnown, notSpelledOut, type Objection, valuesMatch } from '../entry.js';
import { isPlainVariable } from '../expansions.js';

/** The shell's own commands, and the wrappers that add nothing to what the command in them does. */
export const SHELL: Catalogue = {
  'echo true false : pwd sleep seq basename dirname which whereis type': HARMLESS,
  cd: { options: '-LP', operands: 'names' },
  exit: { operands: /^\d*$/ },
  set: {
    options: '-eux -o=',
    needs: '-e -u -x -o',
    check: (given) => valuesMatch(given, '-o', /^(pipefail|errexit|nounset)$/),
  },
  printf: { grammar: printfGrammar },
  'test [': { grammar: testGrammar },
  ulimit: { options: '-HSacdflmnstuv' },
  umask: { options: '-S' },
  printenv: {
    operands: /^\w+( \w+)*$/,
    check: ({ operands }) => (operands.every(({ shape }) => isPlainVariable(shape)) ? undefined : ENVIRONMENT),
  },
  env: { operands: 'command', check: ({ operands }) => (operands.length > 0 ? undefined : ENVIRONMENT) },
  command: { options: '-vV', operands: 'command' },
  sudo: { options: '-lnH -u= --non-interactive --user=', operands: 'command' },
  timeout: { options: '-v -ks= --kill-after= --signal= --foreground --preserve-status', operands: 'command' },
  time: { options: '-pv', operands: 'command' },
  nice: { options: '-n= --adjustment=', operands: 'command' },
  ionice: { options: '-t -cn=', operands: 'command' },
  stdbuf: { options: '-eio=', operands: 'command' },
  xargs: {
    options: '-0rt -dILnP= --null --no-run-if-empty --max-args=',
    operands: 'command',
    check: (given) => valuesMatch(given, '-I', /^[\w{}%@]+$/),
  },
  'sh bash dash': { options: '-ceu', needs: '-c', operands: 'command' },
};

const ENVIRONMENT = 'the environment may hold secrets';

/** With `-v` or `%n`, the shell's printf sets a variable, which may be `PATH`. */
function printfGrammar([format]: readonly Word[]): Objection {
  if (format && !isKnown(format.shape)) return notSpelledOut(format);
  return format && /^-|%[^a-z%]*[hjltz]*n/.test(format.shape) ? notKnown(format.text) : undefined;
}

/** `-v` evaluates a subscript, so only the tests on files, strings and numbers are listed. */
function testGrammar(args: readonly Word[]): Objection {
  const unsure = args.find(({ shape }) => !isKnown(shape));
  if (unsure) return notSpelledOut(unsure);
  const stray = args.find(({ shape }) => /^-(?!([abcdefghknoprsuwxzGLOS]|eq|ne|[lg][te]|[no]t|ef)$)/.test(shape));
  return stray && notKnown(stray.text);
}
