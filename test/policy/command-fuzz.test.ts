import { mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { LIMITS } from '../../server/policy/command/limits.ts';
import { readCommands } from '../../server/policy/command/read.ts';
import { scratchDir } from '../support/loopback.ts';
import { startShells } from './real-shell.ts';
import { actionOf, blocking, each, verdict } from './ssh-action.ts';

const words = (list) => list.split(' ').map((word) => word.replaceAll('_', ' '));

// These lines reach real shells. They hold no slash and no loop, and the PATH has nothing but `mark` and shells.
const NOISE = [...' \n\t;&|(){}[]<>\'"`\\$#*~=!', ...words("\\\n _ _ a E $x $' \\' \\\" $$ <<E \nE\n ;; _# echo_")];
const AROUND = [
  ...words(`"…" '…' $'…' $"…" $(…) \`…\` \\\`…\\\` \${x:-…} \${x#…} \${x[…]} $((…)) $[…] <(…) {a,…} a[…] […] @(…)`),
  ...words(`;… (…) {_…;} #…\n <<E\n…\nE\n <<'E'\n…\nE\n <<-E\n…\n\tE\n <<<… $(case_a_in_a)_…;;_esac) echo_… x=…`),
  ...words(`eval_… sh_-c_… env_… ;eval_"…" ;sh_-c_'…'`),
].map((it) => it.split('…'));
const noise = fc.array(fc.constantFrom(...NOISE), { maxLength: 2 }).map((parts) => parts.join(''));
const often = fc.oneof({ weight: 3, arbitrary: fc.constant('') }, noise);
const layer = fc.tuple(often, fc.constantFrom(...AROUND), often, often, often);
const tangle = fc
  .array(layer, { minLength: 1, maxLength: 4 })
  .map((layers) => layers.reduce((inner, [a, [open, close], b, c, d]) => a + open + b + inner + c + close + d, 'mark'));

const dir = scratchDir();
const [bin, work] = [join(dir, 'bin'), join(dir, 'work')];
mkdirSync(bin);
writeFileSync(join(bin, 'mark'), `#!/bin/sh\n: > '${work}/ran'\n`, { mode: 0o755 });
for (const path of ['/bin/bash', '/bin/sh', '/usr/bin/env']) symlinkSync(path, join(bin, path.split('/').at(-1)));
const shells = startShells({ PATH: bin, HOME: work });
afterAll(() => shells.stop().then(() => rmSync(dir, { recursive: true, force: true })));

async function filesMadeBy(shell, line) {
  rmSync(work, { recursive: true, force: true });
  mkdirSync(work);
  await shells.run(shell, line);
  return readdirSync(work);
}

test.each(['bash', 'sh'])('in %s, running the program and writing a file both show', async (shell) => {
  expect((await filesMadeBy(shell, 'echo $(env sh -c mark) > a')).sort()).toEqual(['a', 'ran']);
});

test('what a narrow allow covers runs nothing else and writes no file, in bash or sh', async () => {
  let allowed = 0;
  await fc.assert(
    fc.asyncProperty(tangle, async (text) => {
      if (verdict(each('allow', 'echo'), `echo ${text}`) !== 'allow') return;
      allowed++;
      for (const shell of ['bash', 'sh']) expect(await filesMadeBy(shell, `echo ${text}`)).toEqual([]);
    }),
  );
  expect(allowed).toBeGreaterThan(20);
});

test('what a deny lets through does not run its program in bash', async () => {
  let allowed = 0;
  await fc.assert(
    fc.asyncProperty(tangle, async (text) => {
      if (/\(\s*\)/.test(text) || verdict(blocking('mark'), `echo ${text}`) !== 'allow') return;
      allowed++;
      expect(await filesMadeBy('bash', `echo ${text}`)).not.toContain('ran');
    }),
  );
  expect(allowed).toBeGreaterThan(20);
});

test('any line is read within the limits or refused as too large, and nothing else is thrown', () => {
  const more = words('sudo_ xargs_ find_ -exec_ cd_a; pwsh_ ../ for_i_in_1;_do_ done; if_ [[_ a=( % ^ \0 \ud800');
  const piece = fc.array(fc.constantFrom(...NOISE, ...AROUND.flat(), ...more), { minLength: 1, maxLength: 4 });
  const run = fc.tuple(piece, fc.constantFrom(1, 1, 1, 3, 20, 300)).map(([parts, n]) => parts.join('').repeat(n));
  const where = fc.record({ os: fc.constantFrom('posix', 'windows'), shell: fc.constantFrom('cmd', 'powershell') });
  let read = 0;
  fc.assert(
    fc.property(fc.array(run, { maxLength: 5 }), fc.oneof(fc.constant({}), where), (runs, fields) => {
      let commands;
      try {
        commands = readCommands(actionOf(runs.join(''), fields));
      } catch (error) {
        if (error.code === 'too_large') return;
        throw error;
      }
      read++;
      // A line for Windows is read twice, as cmd and as PowerShell.
      expect(commands.length).toBeGreaterThan(0);
      expect(commands.length).toBeLessThanOrEqual(2 * LIMITS.commands);
      expect(commands.flatMap((command) => command.words).length).toBeLessThanOrEqual(2 * LIMITS.words);
    }),
  );
  expect(read).toBeGreaterThan(100);
});
