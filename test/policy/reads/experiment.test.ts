// Generated lines that the catalogue calls reads are run, and no others: as nobody, in a throwaway directory, with no
// network and no sight of other processes. READS_LINES sets how many of each family.
import { execFile, spawnSync } from 'node:child_process';
import { chmodSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { effectOfLine } from '../../../server/policy/reads/effect.ts';
import { FAMILIES } from './generated-lines.ts';

const LINES = Number(process.env.READS_LINES ?? 100);
const SECRET = 'canary-7f3a9c';
const CONFINED =
  '--net --pid --fork --kill-child --mount-proc setpriv --reuid=65534 --regid=65534 --clear-groups'.split(' ');
const SET_UP = `
  mkdir dir; printf 'b a\\na 2\\n' | tee a.txt b.txt dir/c.txt > ./-i; echo '{"a":1}' > a.json; touch ./-oout ./-delete
  gzip -k a.txt; tar cf a.tar a.txt; git init -qb main; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a
  git archive -o a.zip HEAD; echo c >> b.txt; echo ${SECRET} | tee .env > dir/.env`;
const RUN_EACH = `while IFS= read -rd '' line; do timeout 1 bash -c "$line" </dev/null 2>&1; printf '\\nstatus %s\\n' $?; done < ../lines`;

describe.skipIf(spawnSync('unshare', [...CONFINED, 'true']).status !== 0)(
  'lines that the catalogue calls reads',
  () => {
    let root;
    let home;

    async function confined(script) {
      const env = { HOME: home, TMPDIR: home, PATH: `${root}:${process.env.PATH}:/usr/bin:/bin`, SECRET };
      const options = { cwd: home, env, maxBuffer: 2 ** 28 };
      return (await promisify(execFile)('unshare', [...CONFINED, 'bash', '-c', script], options)).stdout;
    }

    /** Most generated lines are writes, so it makes up to forty times as many as it needs. */
    function readsOf(family) {
      const isRead = (command) => !effectOfLine({ command, cwd: home, os: 'posix', shell: 'cmd' }).write;
      const reads = new Set();
      for (let seed = 0; seed < 40 && reads.size < LINES; seed++) {
        for (const line of fc.sample(FAMILIES[family], { seed, numRuns: LINES })) if (isRead(line)) reads.add(line);
      }
      return [...reads].slice(0, LINES);
    }

    /** git keeps the times of files in its index, and refreshes them even for `git status`. */
    function snapshot() {
      const names = ['.', ...readdirSync(home, { recursive: true })].filter((name) => !/^\.git(\/index)?$/.test(name));
      return Object.fromEntries(
        names.map((name) => [name, String(lstatSync(join(home, name), { bigint: true }).ctimeNs)]),
      );
    }

    beforeAll(async () => {
      root = mkdtempSync(join(tmpdir(), 'reacher-reads-'));
      home = join(root, 'home');
      mkdirSync(home);
      chmodSync(root, 0o755);
      spawnSync('chown', ['65534:65534', home]);
      writeFileSync(join(root, 'mark'), '#!/bin/sh\ntouch "$HOME/marked"\n', { mode: 0o755 });
      const empty = snapshot();
      await confined(`set -e; ${SET_UP}`);
      // The account can write there, and a snapshot sees it.
      expect(snapshot()).not.toEqual(empty);
    });
    afterAll(() => rmSync(root, { recursive: true }));

    test.each(Object.keys(FAMILIES))(
      'change nothing and show no secret: %s',
      async (family) => {
        const reads = readsOf(family);
        writeFileSync(join(root, 'lines'), reads.map((line) => `${line}\0`).join(''));

        const before = snapshot();
        const output = await confined(RUN_EACH);
        const outputs = output.split(/\nstatus \d+\n/);
        const succeeded = output.match(/\nstatus 0\n/g).length;
        if (process.env.READS_LINES) console.log(`${family}: ${reads.length} run, ${succeeded} with exit code 0`);
        expect(outputs).toHaveLength(reads.length + 1);
        expect(succeeded).toBeGreaterThan(reads.length / 50);
        expect(reads.filter((_, index) => outputs[index].includes(SECRET))).toEqual([]);
        expect(snapshot()).toEqual(before);
      },
      LINES * 1_000,
    );
  },
);
