import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDir } from '../../support/loopback.ts';

/**
 * A host's clock that a command moves itself, so that its timeout comes after what it must do first. On an sshd with
 * this `env`, a `timeout` of this many seconds runs out when a command runs `ring`.
 */
export function createAlarm() {
  const [dir, timeout] = [scratchDir(), 777];
  const bell = join(dir, 'bell');
  chmodSync(dir, 0o755);
  execFileSync('mkfifo', ['-m', '666', bell]);
  const sleep = `#!/bin/sh\n[ "$1" = ${timeout} ] || exec /bin/sleep "$@"\nread rung < ${bell}\n`;
  writeFileSync(join(dir, 'sleep'), sleep, { mode: 0o755 });
  return {
    timeout,
    env: { PATH: `${dir}:/usr/bin:/bin` },
    ring: `echo > ${bell}`,
    stop: () => rmSync(dir, { recursive: true }),
  };
}
