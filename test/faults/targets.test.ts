import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startRelay } from '../support/scripted-ssh.ts';
import { hasSshd, startSshd } from '../support/sshd.ts';
import { PATIENT, startScene } from './scene.ts';

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));

// These take the whole time limit of a call, so they share one wait.
describe.skipIf(!hasSshd)('targets that fail slowly', () => {
  test('upstreams that hang or drip end in named errors, a silent connection is replaced, and they hold up nobody', async (context) => {
    const [scene, sshd] = await Promise.all([startScene(), startSshd()]);
    const network = await startRelay(sshd.port);
    context.onTestFinished(() => Promise.all([scene.stop(), sshd.stop(), network.stop()]));
    const { owner, reacher } = scene;
    await sshd.register(reacher, 'web', [owner], { port: network.port });
    await reacher.rule('allow', { everyone: true, host: 'web' });
    const ssh = (args) => owner.call('ssh_exec', { hostname: 'web', ...args });

    const marks = await times(3, (n) => join(sshd.home, `started${n}`));
    const commands = marks.map((mark) => ssh({ command: `echo once >> ${mark}; echo on; sleep 5; echo off` }));
    await expect.poll(() => marks.every(existsSync)).toBe(true);
    network.freeze();

    const [hanging, dripping] = await Promise.all([times(20, () => scene.hold()), times(20, () => scene.hold())]);
    const released = [...hanging, ...dripping].map(({ response }) => once(response, 'close'));
    for (const { response } of dripping) {
      const drip = setInterval(() => response.write(' '), 500);
      response.on('close', () => clearInterval(drip));
    }
    await (await scene.load()).survives();

    for (const { result } of hanging) expect(await result).toMatchObject({ code: 'timeout', outcome: 'unknown' });
    for (const { result } of dripping) expect(await result).toMatchObject({ code: 'timeout', status: 200 });
    await Promise.all(released);
    for (const command of commands) {
      const first = await command;
      const last = () => (first.running ? ssh({ job: first.job }) : first);
      await expect.poll(last, PATIENT).toMatchObject({ success: true, exitCode: 0 });
    }
    expect(marks.map((mark) => readFileSync(mark, 'utf8'))).toEqual(marks.map(() => 'once\n'));

    network.cut();
    expect(await ssh({ command: 'echo back' })).toMatchObject({ success: true, stdout: 'back\n' });
    await (await scene.load()).survives();
    const outcomes = await scene.outcomes();
    expect([...hanging, ...dripping].filter(({ path }) => outcomes.get(path) !== 'failed')).toEqual([]);
  }, 240_000);
});
