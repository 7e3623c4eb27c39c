import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfig } from '../../server/settings/config.ts';
import { scratchDir } from '../support/loopback.ts';

function read({ dotenv = '', yaml = '', env = {} }) {
  const dir = scratchDir();
  writeFileSync(join(dir, '.env'), dotenv);
  writeFileSync(join(dir, 'reacher.config.yaml'), yaml);
  return readConfig({ dir, env });
}

test.each([
  ['SSH_BLOCKED_COMMANDS=["reboot","shutdown"]', /line 1: SSH_BLOCKED_COMMANDS: .* as reboot,shutdown/],
  ['SSH_BLOCKED_COMMANDS=[reboot]', /line 1: .*without brackets/],
  ['PORT=1\nSSH_BLOCKED_COMMANDS=reboot,\n  shutdown', /line 3: .*goes on from SSH_BLOCKED_COMMANDS/],
  ['SSH_BLOCKED_COMMANDS=reboot,\\\r\nshutdown', /line 2: /],
  ['SSH_BLOCKED_COMMANDS=\n- reboot', /line 2: /],
  ['SSH_BLOCKED_COMMANDS="reboot,\nshutdown', /line 2: /],
  ['SSH_BLOCKED_COMMANDS=reboot shutdown', /line 1: .*several commands/],
  ['SSH_BLOCKED_COMMANDS=reboot,DROP TABLE', /line 1: .*"DROP TABLE" is SQL/],
  ['SSH_BLOCKED_COMMANDS=reboot\nSSH_BLOCKED_COMMANDS=shutdown', /line 2: .*also set at .*line 1/],
  ['DRY_RUN=true\n\n# for now\nDRY_RUN=false', /line 4: DRY_RUN is also set at .*line 1/],
  ['OTHER=abcDRY_RUN=true', /line 1: DRY_RUN has become part of the value of OTHER/],
  ['A="x\nDRY_RUN=true\nB=y"', /line 1: DRY_RUN has become part/],
  ['DRYRUN=1', /line 1: write it as DRY_RUN=value/],
  ['dry_run=1', /line 1: write it as DRY_RUN=value/],
  ['BLOCKED_COMMANDS=reboot', /write it as SSH_BLOCKED_COMMANDS=value/],
  ['SSH_ALLOWED_DIRECTORIES=/srv', /write it as SSH_ALLOWED_DIRS=value/],
  ['SSH_BLOCKED_COMMANDS=a#b,reboot', /line 1: the # /],
])('the .env %j stops the start, with its line', (dotenv, message) => {
  expect(() => read({ dotenv })).toThrow(message);
});

test.each([
  'SSH_BLOCKED_COMMANDS=reboot, shutdown # both\nDRY_RUN=1\nDRY_RUN=1',
  'SSH_BLOCKED_COMMANDS="reboot,\r\n  shutdown"\r\nexport DRY_RUN = "true"',
  "SSH_BLOCKED_COMMANDS=\nDRY_RUN=true\nSSH_BLOCKED_COMMANDS='reboot,shutdown'\nDRY_RUN=",
  'OTHER=1\nOTHER=2\nnot ours\nDRY_RUN=on\nTS_AUTHKEY\nSSH_BLOCKED_COMMANDS=reboot,shutdown,',
])('the .env %j means what it says, also under an empty variable', (dotenv) => {
  expect(read({ dotenv, env: { DRY_RUN: '' } })).toMatchObject({
    SSH_BLOCKED_COMMANDS: ['reboot', 'shutdown'],
    DRY_RUN: true,
  });
});

test.each([
  ['ssh:\n  blocked_commands:\n    - reboot\n     - shutdown', /line 4: this would be joined/],
  ['ssh:\n  blocked_commands:\n    - git push\n      npm publish', /line 4: this would be joined/],
  ['ssh:\n  blocked_commands:\n    git push\n    npm publish', /line 4: this would be joined/],
  ['ssh:\n  blocked_commands: >\n    git push\n    npm publish', /line 4: this would be joined/],
  ['ssh:\n  blocked_commands: [git push\n    npm publish]', /line 3: this would be joined/],
  ['ssh:\n  blocked_commands:\n    - reboot, shutdown', /is a list/],
  ['ssh:\nblocked_commands: [reboot]', /line 2: .*indented under "ssh:"/],
  ['SSH:\n  blocked_commands: [reboot]', /line 2: .*indented under "ssh:"/],
  ['ssh:\n  blocked-commands: [reboot]', /line 2: .*"blocked_commands:"/],
  ['ssh:\n  allowed_dirs: []\n  dry_run: true', /line 3: .*not indented/],
  ['dry_run: true\ndry_run: false', /line 2: dry_run is given twice/],
])('the YAML %j stops the start', (yaml, message) => {
  expect(() => read({ yaml })).toThrow(message);
});

test('a guard in the YAML file that a variable overrides is named', () => {
  const { unused } = read({ yaml: 'ssh:\n  blocked_commands: [reboot]', dotenv: 'SSH_BLOCKED_COMMANDS=mkfs' });
  expect(unused).toEqual(['reacher.config.yaml: ssh.blocked_commands, since SSH_BLOCKED_COMMANDS is set']);
});
