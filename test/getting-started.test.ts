// Follows docs/getting-started.md on a real sshd, and compares what each step prints with what the page shows.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { textOf } from './support/html-form.ts';
import { startReacher } from './support/reacher.ts';
import { hasSshd, startSshd } from './support/sshd.ts';
import { createVisitor } from './support/visitor.ts';

const PAGE = readFileSync('docs/getting-started.md', 'utf8');
const STEP =
  /^(?<mark>[$→]) (?<line>.+)\n(?<shown>(?:(?![$→`]).*\n)*)|^```sshd_config\n(?<config>[^`]+)|Press \*\*(?<button>.+?)\*\*/gm;

/** Leaves out what differs from run to run: ids, counts, keys, times and the width of columns. */
const steady = (text) =>
  text
    .replace(/(?<=\/invite\/|\/approvals\/|SHA256:)[\w+/…-]+/g, 'ID')
    .replace(/^\d+(?= )|\d+(?= rows)/gm, 'N')
    .replace(/\b[0-9a-f]{8}-[0-9a-f-]{27}\b/g, 'ID')
    .replace(/(?<="revision":")\w+/g, 'ID')
    .replace(/\d{4}-\d\d-\d\d[T ][\d:.]+Z?/g, 'TIME')
    .replace(/ +/g, ' ')
    .trim();

/** The page breaks a long answer into lines, so answers are compared as JSON. */
const answerOf = (shown) => JSON.stringify(JSON.parse(shown.replace('←', '')));

test.skipIf(!hasSshd)('the getting-started page shows what its steps print', async () => {
  const sshd = await startSshd();
  onTestFinished(sshd.stop);
  const reacher = await startReacher({ store: 'embedded' });
  onTestFinished(reacher.stop);
  const shop = join(sshd.dir, 'shop');
  mkdirSync(shop);
  writeFileSync(join(shop, 'app.conf'), 'port=8080\npool=5\n');
  writeFileSync(join(shop, 'error.log'), 'listening on 8080\nall 5 connections of the pool are in use\n');
  const here = (text) =>
    text
      .replaceAll('--address web.example.com', `--address 127.0.0.1 --port ${sshd.port}`)
      .replaceAll('http://127.0.0.1:3000', reacher.url)
      .replaceAll('/home/you/.reacher', reacher.dir)
      .replaceAll('/srv/shop', shop)
      .replace(/\bdeploy\b/g, sshd.login);
  const owner = createVisitor(reacher.url);
  await owner.join(reacher.ownerLink);
  let token;
  let answer;

  async function run(line) {
    if (line === 'npm start') return reacher.output().replace(/\nConnect Claude.*/s, '…');
    const [command, file] = line.replace('npx reacher ', '').split(' > ');
    const { code, stdout, stderr } = await reacher.cli(command);
    expect(code, `${line}\n${stderr}`).toBe(0);
    if (file) writeFileSync(join(sshd.dir, file), stdout);
    return file ? stderr : stderr + stdout;
  }
  async function call(line) {
    token ??= (await reacher.api('POST', '/tokens', { member: 'dev@example.com' })).token;
    const [, tool, args] = /^(\w+) (.+)/.exec(line);
    answer = await reacher.call(token, tool, JSON.parse(args));
    return JSON.stringify(answer);
  }

  for (const { groups } of here(PAGE).matchAll(STEP)) {
    const { mark, line, shown, config, button } = groups;
    if (mark === '$') expect.soft(steady(await run(line)), line).toBe(steady(shown));
    if (mark === '→') expect.soft(steady(await call(line)), line).toBe(steady(answerOf(shown)));
    if (config) {
      appendFileSync(join(sshd.dir, 'config'), config.replace('/etc/ssh', sshd.dir));
      await sshd.restart();
    }
    if (button) {
      expect(readFileSync(join(shop, 'app.conf'), 'utf8')).toContain('pool=5');
      await owner.press(await owner.go(answer.approval_url), button);
    }
  }
  expect(readFileSync(join(shop, 'app.conf'), 'utf8')).toBe('port=8080\npool=20\n');
  expect(textOf((await owner.go('/')).html)).toMatch(/done\s*Add an API or a host/);
});

test("each call and field of the README's exchange is on that page", () => {
  const exchange = readFileSync('README.md', 'utf8').match(/^[→←] .+/gm);
  const pieces = exchange.flatMap((line) => (line.startsWith('→') ? line : line.match(/"\w+": ("[^"…]*|\w+)/g)));
  expect(pieces.filter((piece) => !PAGE.includes(piece))).toEqual([]);
});
