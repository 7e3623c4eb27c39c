// 200 MB from one host to another in two calls, against scp making the same two trips to the same sshd. Linux only.
import { execFile } from 'node:child_process';
import { hash, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startPostgres } from '../support/postgres.ts';
import { OWNER, postgresSettings, startReacher } from '../support/reacher.ts';
import { keyPair, startSshd } from '../support/sshd.ts';
import { NODE_OPTIONS } from './load.ts';
import { peaksDuring } from './resident.ts';

async function timed(work) {
  const startedAt = performance.now();
  return { ...(await work()), seconds: (performance.now() - startedAt) / 1000 };
}

const cleanUp = [];
try {
  const postgres = await startPostgres({ durable: true });
  cleanUp.push(postgres.remove);
  const sshd = await startSshd({ config: ['Subsystem sftp internal-sftp'] });
  cleanUp.push(sshd.stop);
  const reacher = await startReacher({ env: { ...(await postgresSettings(postgres.url)), NODE_OPTIONS } });
  cleanUp.push(reacher.stop);
  const owner = await reacher.member(OWNER);
  for (const name of ['from', 'to']) await sshd.register(reacher, name, [owner]);
  await reacher.rule('allow', { everyone: true, host: '*' });
  const at = (name) => join(sshd.home, name);
  writeFileSync(at('source'), randomBytes(200 * 2 ** 20));

  const key = keyPair(join(sshd.dir, 'client'));
  sshd.authorize(key.publicKey);
  const options = ['StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null', 'BatchMode=yes'].map((it) => `-o${it}`);
  const scp = (...paths) =>
    promisify(execFile)('scp', ['-F', 'none', '-i', key.path, '-P', sshd.port, ...options, ...paths]);
  const remote = (name) => `${sshd.login}@127.0.0.1:${at(name)}`;
  const theirs = [
    await timed(() => scp(remote('source'), at('local'))),
    await timed(() => scp(at('local'), remote('theirs'))),
  ];

  async function call(args) {
    const result = await owner.call('ssh_exec', args);
    if (!result.success) throw new Error(JSON.stringify(result));
    return { ...result, bytes: JSON.stringify([args, result]).length };
  }
  for (const hostname of ['from', 'to']) await call({ hostname, command: 'true' });
  const copying = await peaksDuring(reacher.pid, async () => {
    const saved = await timed(() => call({ hostname: 'from', path: at('source'), save: true }));
    return [saved, await timed(() => call({ hostname: 'to', path: at('ours'), file: saved.file }))];
  });
  const [down, up] = copying.result;
  const [source, copy] = ['source', 'ours'].map((name) => hash('sha256', readFileSync(at(name))));
  if (source !== copy) throw new Error('The copy differs');

  const total = (trips) => trips[0].seconds + trips[1].seconds;
  const times = (trips) => trips.map(({ seconds }) => `${seconds.toFixed(1)} s`).join(' + ');
  console.log(`scp       ${times(theirs)}`);
  console.log(`ssh_exec  ${times([down, up])}, ${(total(theirs) / total([down, up])).toFixed(2)} of scp's speed`);
  console.log(`Calls of ${down.bytes} and ${up.bytes} bytes, with their results. Memory added: ${copying.added} MB`);
} finally {
  for (const step of cleanUp.reverse()) await step();
}
