// Runs every command of docs/recipes.md, in order, on one team. None of them dials a target.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startReacher } from './support/reacher.ts';

test('each recipe is accepted, and leaves no rule without an effect', async () => {
  const reacher = await startReacher();
  onTestFinished(reacher.stop);
  const lines = readFileSync('docs/recipes.md', 'utf8').match(/(?<=^reacher ).+/gm);
  for (const line of lines) {
    const [command, file] = line.split(' > ');
    const args = command.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ''));
    const { code, stdout, stderr } = await reacher.cli(args, { input: 'a-made-up-secret-0123456789' });
    expect.soft(code, `${line}\n${stderr}`).toBe(0);
    if (args[0] === 'rule') expect.soft(stderr, line).toBe('');
    if (file) writeFileSync(join(reacher.dir, file), stdout);
  }
  expect(await reacher.api('GET', '/rules')).toHaveLength(lines.filter((line) => line.startsWith('rule add')).length);
});
