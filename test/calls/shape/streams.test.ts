import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { OWNER } from '../../support/reacher.ts';
import { hasSshd, startSshd } from '../../support/sshd.ts';
import { useService } from './service.ts';
import { joinPages, MARKER, readAll } from './support.ts';

describe.skipIf(!hasSshd)('long output of a command', () => {
  const service = useService();
  const lines = Array.from({ length: 12_000 }, (_, i) => `${i + 1}\n`).join('');
  const pagesOf = (args) => readAll((cursor) => service.owner.call('ssh_exec', { ...args, cursor }));
  let sshd;

  beforeAll(async () => {
    sshd = await startSshd();
    for (const name of ['db', 'web']) await sshd.register(service.reacher, name, [service.owner]);
    await service.reacher.rule('allow', { member: OWNER, host: '*' });
  });
  afterAll(() => sshd.stop());

  test('keeps its head, tail and exit code, and is read to the end without running again', async () => {
    const runs = join(sshd.home, 'runs');
    const command = `echo once >> ${runs}; seq 12000; echo oops >&2; exit 3`;
    const [first, ...rest] = await pagesOf({ hostname: 'web', command });
    expect(first).toMatchObject({ success: false, exitCode: 3, stderr: 'oops\n', truncated: true });
    expect(first.stdout).toMatch(/^1\n2\n.*\n11999\n12000\n$/s);
    expect(first.stdout.replace(MARKER, joinPages(rest).stdout)).toBe(lines);
    expect(readFileSync(runs, 'utf8')).toBe('once\n');
  });

  test('does so for each of several hosts', async () => {
    // Each host prints its own process id too, since identical answers would be grouped.
    const [first, ...rest] = await pagesOf({ hostname: 'db,web', command: 'seq 12000; echo $$ >&2' });
    const middles = joinPages(rest).results;
    expect(middles.map(({ hostname }) => hostname)).toEqual(['db', 'web']);
    expect(first.results.map(({ stdout }, i) => stdout.replace(MARKER, middles[i].stdout))).toEqual([lines, lines]);
  });

  test('is searched for each host, and again without running again', async () => {
    const found = await service.owner.call('ssh_exec', { hostname: 'db,web', command: 'seq 12000', find: '11999' });
    expect(found.results).toMatchObject(Array(2).fill({ stdout: '11999:11999', matches: 1, exitCode: 0 }));
    const last = await service.owner.call('ssh_exec', { cursor: found.kept, tail: 2 });
    expect(last.results.map(({ stdout }) => stdout)).toEqual(Array(2).fill('11999\n12000\n'));
  });

  test("is not opened by another tool's call", async () => {
    const { cursor } = await service.owner.call('ssh_exec', { hostname: 'web', command: 'seq 12000' });
    expect(await service.fetch(service.api.origin, { cursor })).toMatchObject({ code: 'cursor_expired' });
  });
});
