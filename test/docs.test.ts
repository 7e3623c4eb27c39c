import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { SETTING_NAMES } from '../server/settings/config.ts';
import { tools } from '../server/tools/index.ts';
import { cliPage } from './support/cli-page.ts';
import { scratchDir } from './support/loopback.ts';
import { startReacher } from './support/reacher.ts';
import { withSchemas } from './support/tools-page.ts';

const read = (path) => readFileSync(path, 'utf8');
const PAGES = readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));

test('the tools page shows each schema as it is (npx vitest run test/docs -u writes it again)', async () => {
  const page = read('docs/tools.md');
  for (const { name } of tools) expect(page).toContain(`<!-- schema: ${name} -->`);
  await expect(withSchemas(page)).toMatchFileSnapshot('../docs/tools.md');
});

test('the CLI page shows each command as it is (npx vitest run test/docs -u writes it again)', async () => {
  await expect(cliPage()).toMatchFileSnapshot('../docs/cli.md');
});

test('the tools page explains each error code that a call can have', () => {
  const [union] = read('server/core/errors.ts').match(/ErrorCode =[^;]+/);
  const codes = union.match(/(?<=')\w+(?=')/g);
  expect(codes).toContain('host_key_changed');
  expect(codes.filter((code) => !read('docs/tools.md').includes(`\`${code}\``))).toEqual(['invalid_setting']);
});

test('each setting is documented', () => {
  const text = PAGES.map(read).join('');
  expect(SETTING_NAMES.filter((name) => !text.includes(`\`${name}\``))).toEqual([]);
});

test('the service starts with every line of .env.example switched on', async () => {
  const dir = scratchDir();
  const example = read('.env.example').replace(/^# (?!SSH_KEY_PATH)([A-Z_]+=)/gm, '$1');
  writeFileSync(join(dir, '.env'), example.replace(/(?<=_TOKEN=)$/gm, 'a-token-for-this-test'));
  const reacher = await startReacher({ dir });
  await reacher.stop();
  expect(reacher.output()).toContain('with DRY_RUN on');
  expect(reacher.output()).not.toContain('"warn"');
});

test.each(['README.md', ...PAGES])('each link in %s leads somewhere', (page) => {
  const anchorsOf = (path) =>
    read(path)
      .match(/(?<=^#+ ).+/gm)
      .map((title) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, file, anchor]) => {
    const path = file ? join(dirname(page), file) : page;
    return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the README lists each page', () => {
  expect(PAGES.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});
