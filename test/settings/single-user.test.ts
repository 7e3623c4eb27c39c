import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/launch.ts';
import { scratchDir } from '../support/loopback.ts';
import { startReacher } from '../support/reacher.ts';

const YAML = [
  '\ufeffssh:',
  '  blocked_commands:',
  "    - 'rm -rf /'",
  '    - cut -d,',
  '    - true',
  '  allowed_dirs: []',
  'audit:',
  '  enabled: false',
  'dry_run: Yes',
];

function dirWith(yaml, dotenv = '') {
  const dir = scratchDir();
  writeFileSync(join(dir, 'reacher.config.yaml'), yaml);
  writeFileSync(join(dir, '.env'), dotenv);
  return dir;
}
const blockedOn = async (reacher) => (await reacher.api('GET', '/rules')).map(({ target }) => target.command);

test("a single-user Reacher's files work as they are, and what has no effect is named", async () => {
  const reacher = await startReacher({
    dir: dirWith(YAML.join('\r\n'), 'AUDIT_LOG_PATH=./audit.log\r\nVERBOSE=1\r\nLOG_LEVEL=info'),
  });
  expect(await blockedOn(reacher)).toEqual(['rm -rf /', 'cut -d,', 'true']);
  expect(reacher.output()).toContain('with DRY_RUN on');
  expect(reacher.output()).toContain('["AUDIT_LOG_PATH","VERBOSE","reacher.config.yaml: audit"]');
  await reacher.stop();
});

test('a variable wins over the file', async () => {
  const reacher = await startReacher({ dir: dirWith(YAML.join('\n'), 'SSH_BLOCKED_COMMANDS=mkfs\nDRY_RUN=false') });
  expect(await blockedOn(reacher)).toEqual(['mkfs']);
  expect(reacher.output()).not.toContain('DRY_RUN on');
  await reacher.stop();
});

test.each([
  ['ssh:\n  blocked_commands: [a\n', /reacher.config.yaml, line \d: /],
  ['dry_run: perhaps', /reacher.config.yaml, line 1: dry_run/],
  ['ssh:\n  blocked_commands:\n    - a: b', /line 2: ssh.blocked_commands/],
])('%j stops the start', async (yaml, message) => {
  expect(await runCli(['serve'], { dir: dirWith(yaml) })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(message),
  });
});

test.each([
  ['reacher.config.yaml', Buffer.from('\ufeffdry_run: true', 'utf16le'), ''],
  ['.env', '', Buffer.from('DRY_RUN=1', 'utf16le')],
  ['.env', '', Buffer.from('PORT=0\nSSH_ALLOWED_DIRS=/srv/café', 'latin1')],
])('%s in another encoding (%#) stops the start', async (file, yaml, dotenv) => {
  expect(await runCli(['serve'], { dir: dirWith(yaml, dotenv) })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${file} is not UTF-8`),
  });
});
