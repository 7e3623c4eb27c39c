import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hasDropbear, startDropbear } from '../support/dropbear.ts';
import { hasPostgres, OWNER, startReacher } from '../support/reacher.ts';
import { startRelay, startScriptedSsh } from '../support/scripted-ssh.ts';
import { hasSshd, isRunning, startSshd } from '../support/sshd.ts';
import { PATIENT } from './scene.ts';

const SERVERS = { openssh: startSshd, ...(hasDropbear && { dropbear: startDropbear }) };
const textOf = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : '');

describe.skipIf(!hasSshd || !hasPostgres)('a command belongs to its host', () => {
  let reacher, owner, hosts;
  let files = 0;
  const ssh = (args) => reacher.call(owner.token, 'ssh_exec', args);
  const onEach = (work) => Promise.all(hosts.map((host) => work(host, () => join(host.home, `file${++files}`))));

  async function restart() {
    reacher = await startReacher({ env: reacher.env, dir: reacher.dir, ownProcess: true });
  }

  beforeAll(async () => {
    reacher = await startReacher({ ownProcess: true });
    owner = await reacher.member(OWNER);
    await reacher.rule('allow', { everyone: true, host: '*' });
    const { publicKey } = await reacher.api('GET', `/ssh-keys/${OWNER}`);
    hosts = await Promise.all(
      Object.entries(SERVERS).map(async ([name, start]) => {
        const server = await start();
        const network = await startRelay(server.port);
        server.authorize(publicKey);
        await reacher.api('POST', '/hosts', { name, address: '127.0.0.1', port: network.port, login: server.login });
        return { ...server, name, network };
      }),
    );
  });
  afterAll(async () => {
    await reacher.stop();
    await onEach((host) => Promise.all([host.stop(), host.network.stop()]));
  });

  /** A job that prints numbered lines to both streams until it is told to end, with 7. */
  async function printer(host, scratch) {
    const [count, gate] = [scratch(), scratch()];
    const step = `n=$((n+1)); echo "step $n 你好"; echo $n >&2; echo >> ${count}; sleep 0.1`;
    const command = `n=0; until [ -e ${gate} ]; do ${step}; done; exit 7`;
    const results = [await ssh({ hostname: host.name, command, wait: 1 })];
    expect(results[0].note).toBeUndefined();
    const read = async (wait) => results.push(await ssh({ job: results[0].job, wait })) && results.at(-1);
    return {
      read,
      async goesOn() {
        const from = textOf(count).length;
        await expect.poll(() => textOf(count).length).toBeGreaterThan(from + 10);
      },
      end: () => writeFileSync(gate, ''),
      async losesNothing() {
        expect(await read(45)).toMatchObject({ exitCode: 7 });
        const steps = Array.from(textOf(count), (_, i) => i + 1);
        expect(results.map(({ stdout }) => stdout).join('')).toBe(steps.map((n) => `step ${n} 你好\n`).join(''));
        expect(results.map(({ stderr }) => stderr).join('')).toBe(steps.map((n) => `${n}\n`).join(''));
      },
    };
  }

  async function sleeper(host, file, args) {
    const { job } = await ssh({ hostname: host.name, command: `echo $$ > ${file}; exec sleep 100`, wait: 0, ...args });
    await expect.poll(() => textOf(file)).toMatch(/\n/);
    return { job, pid: textOf(file) };
  }

  test.each(['SIGTERM', 'SIGKILL'])('after %s, output, exit code, timeout and stop all hold', async (signal) => {
    const [running, ending] = [await onEach(printer), await onEach(printer)];
    const stopped = await onEach((host, scratch) => sleeper(host, scratch()));
    await Promise.all(running.map((job) => job.read(1)));
    const timed = await onEach((host, scratch) => sleeper(host, scratch(), { timeout: 6 }));
    await reacher.kill(signal);

    await Promise.all([...running, ...ending].map((job) => job.goesOn()));
    for (const job of ending) job.end();
    for (const { pid } of timed) await expect.poll(() => isRunning(pid), PATIENT).toBe(false);
    await restart();

    for (const job of running) expect(await job.read(2)).toMatchObject({ running: true });
    for (const job of running) job.end();
    await Promise.all([...running, ...ending].map((job) => job.losesNothing()));
    for (const { job } of timed) expect(await ssh({ job })).toMatchObject({ timed_out: true });
    for (const { job, pid } of stopped) {
      expect(isRunning(pid)).toBe(true);
      expect(await ssh({ job, stop: true })).toEqual(expect.not.objectContaining({ hint: expect.anything() }));
      expect(isRunning(pid)).toBe(false);
    }
  });

  test('a connection that is cut again and again loses no line', async () => {
    const jobs = await onEach(printer);
    for (let cuts = 0; cuts < 3; cuts++) {
      await onEach(({ network }) => network.cut());
      await Promise.all(jobs.flatMap((job) => [job.goesOn(), job.read(1)]));
    }
    for (const job of jobs) job.end();
    await Promise.all(jobs.map((job) => job.losesNothing()));
  });

  test('another replica picks up the jobs of one that died, even one whose call was still waiting', async () => {
    const other = await startReacher({ env: reacher.env, ownProcess: true });
    const jobs = await onEach(printer);
    const gate = join(hosts[0].home, 'gate');
    const command = `echo early; until [ -e ${gate} ]; do sleep 0.1; done; echo late`;
    const waiting = ssh({ hostname: 'openssh', command, wait: 45 }).catch(() => 'no reply');
    const running = async () => (await other.api('GET', '/jobs')).filter(({ status }) => status === 'running');
    await expect.poll(running).toHaveLength(jobs.length + 1);
    const [{ id }] = await running();
    await reacher.kill('SIGKILL');
    await reacher.stop();
    reacher = other;

    expect(await waiting).toBe('no reply');
    writeFileSync(gate, '');
    for (const job of jobs) job.end();
    await Promise.all(jobs.map((job) => job.losesNothing()));
    expect(await ssh({ job: id })).toMatchObject({ exitCode: 0, stdout: 'early\nlate\n' });
    const outcomes = async () => (await reacher.api('GET', '/audit?text=early')).map(({ outcome }) => outcome);
    await expect.poll(outcomes, PATIENT).toEqual(['ok']);
  });

  test('a job without a spool runs on while Postgres is down, and is lost only when its replica is', async () => {
    const appliance = await startScriptedSsh();
    onTestFinished(appliance.stop);
    appliance.exec = (accept) => accept().resume();
    await reacher.api('POST', '/hosts', { name: 'switch', address: '127.0.0.1', port: appliance.port, login: 'ops' });
    const { job, note } = await ssh({ hostname: 'switch', command: 'ping', wait: 0 });
    expect(note).toMatch(/would not survive/);

    // The store is out for longer than a holder may be silent, and is back for readers first.
    await reacher.sql(
      'alter table jobs add constraint broken check (false) not valid; alter table jobs rename to hidden',
    );
    await sleep(17_000);
    await reacher.sql('alter table hidden rename to jobs');
    expect(await ssh({ job, wait: 4 })).toMatchObject({ running: true });
    await reacher.sql('alter table jobs drop constraint broken');
    // A read's outcome is written a moment after its answer, and the kill must not take that too.
    const lost = () => reacher.api('GET', '/audit?outcome=unknown');
    await expect.poll(lost).toEqual([]);

    await reacher.kill('SIGKILL');
    await restart();
    expect(await ssh({ job, wait: 45 })).toMatchObject({ code: 'connection_lost' });
    await expect.poll(lost).toMatchObject([{ target: 'switch', detail: { code: 'connection_lost' } }]);
  });
});
