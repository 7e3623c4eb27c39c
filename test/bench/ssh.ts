// A warm `true` through /mcp, with its audit rows on a durable Postgres, against OpenSSH's client over ControlMaster
// to the same sshd, what judging a line adds to it, and the same call through a bastion.
// Then the same call while another member's command prints a gigabyte. Linux only.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { decideAll } from '../../server/policy/decide.ts';
import { sshWrites } from '../../server/policy/host.ts';
import { READS, WRITES } from '../policy/reads/runbook-lines.ts';
import { actionOf, rule } from '../policy/ssh-action.ts';
import { startPostgres } from '../support/postgres.ts';
import { OWNER, postgresSettings, startReacher } from '../support/reacher.ts';
import { keyPair, startSshd } from '../support/sshd.ts';

const [WARM_UP, ROUNDS, PAUSE_MS] = [100, 300, 15];

async function time(action) {
  const startedAt = performance.now();
  await action();
  return performance.now() - startedAt;
}

const quantile = (times, q) => times.toSorted((a, b) => a - b)[Math.floor(times.length * q)];

function report(name, times, base) {
  const figures = [0.5, 0.95].map((q) => {
    const ratio = (quantile(times, q) / quantile(base, q)).toFixed(2);
    return `p${q * 100} ${quantile(times, q).toFixed(2)} ms (ratio ${ratio})`;
  });
  console.log(`${name.padEnd(28)} ${figures.join('  ')}`);
}

const RULES = [rule('allow', { reads: true, sudo: true }), rule('ask')];
const LINES = [...READS, ...WRITES];

/** Judges a runbook line as a call does, once to decide and once more to permit it. The line is never run. */
function judge(round) {
  const action = actionOf(LINES[round % LINES.length]);
  for (let pass = 0; pass < 2; pass++) decideAll([{ ...action, writes: sshWrites(action, RULES) }], RULES);
}

const cleanUp = [];
try {
  const postgres = await startPostgres({ durable: true });
  cleanUp.push(postgres.remove);
  const sshd = await startSshd();
  cleanUp.push(sshd.stop);
  const env = { ...(await postgresSettings(postgres.url)), REACHER_RATE_LIMIT: '1000000' };
  const reacher = await startReacher({ env });
  cleanUp.push(reacher.stop);
  const [owner, other] = [await reacher.member(OWNER), await reacher.member('other@example.com')];
  await sshd.register(reacher, 'web', [owner, other]);
  const bastion = await startSshd();
  cleanUp.push(bastion.stop);
  await bastion.register(reacher, 'bastion', [owner]);
  await sshd.register(reacher, 'web-behind', [], { via: 'bastion' });
  await reacher.rule('allow', { everyone: true, host: 'web*' });

  const key = keyPair(join(sshd.dir, 'client'));
  sshd.authorize(key.publicKey);
  const control = join(sshd.dir, 'control');
  const options = ['StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null', 'BatchMode=yes'].map((it) => `-o${it}`);
  const ssh = ['-F', 'none', '-S', control, '-i', key.path, '-p', sshd.port, ...options, `${sshd.login}@127.0.0.1`];
  const master = spawn('ssh', ['-M', '-N', ...ssh], { stdio: 'ignore' });
  cleanUp.push(() => master.kill() && once(master, 'exit'));
  while (!existsSync(control) && master.exitCode === null) await sleep(50);
  execFileSync('ssh', ['-O', 'check', ...ssh], { stdio: 'ignore' });

  // A shell starts the client and times nothing else, so that Node's slower spawn does not count against OpenSSH.
  const shell = spawn('sh', ['-c', 'while read -r _; do ssh -n "$@" true; echo $?; done', 'sh', ...ssh]);
  cleanUp.push(() => shell.stdin.end());
  async function openSsh() {
    shell.stdin.write('\n');
    if (String(await once(shell.stdout, 'data')) !== '0\n') throw new Error('ssh failed');
  }
  async function sshExec(member, command, hostname = 'web') {
    const result = await member.call('ssh_exec', { hostname, command, wait: 45 });
    if (result.exitCode !== 0) throw new Error(JSON.stringify(result).slice(0, 500));
  }

  const [theirs, ours, hopped, judged, beside] = [[], [], [], [], []];
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    // Each has the machine to itself: after its reply, Reacher clears the spool and gets ready for the next command.
    await sleep(PAUSE_MS);
    theirs.push(await time(openSsh));
    await sleep(PAUSE_MS);
    ours.push(await time(() => sshExec(owner, 'true')));
    await sleep(PAUSE_MS);
    hopped.push(await time(() => sshExec(owner, 'true', 'web-behind')));
    judged.push(await time(() => judge(round)));
  }
  const [base, warm] = [theirs.slice(WARM_UP), ours.slice(WARM_UP)];
  report('OpenSSH over ControlMaster', base, base);
  report('ssh_exec', warm, base);
  console.log('Against ssh_exec alone:');
  report('through one hop', hopped.slice(WARM_UP), warm);
  report('judging a runbook line', judged.slice(WARM_UP), warm);

  const peak = () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${reacher.pid}/status`, 'utf8'))[1]) >> 10;
  const peakBefore = peak();
  let flooding = true;
  const flood = sshExec(other, 'yes | head -c 1000000000').finally(() => {
    flooding = false;
  });
  const measure = async () => {
    while (flooding) beside.push(await time(() => sshExec(owner, 'true')));
  };
  const floodMs = await time(() => Promise.all([flood, measure()]));
  report('ssh_exec beside a gigabyte', beside, warm);
  console.log(
    `The gigabyte took ${(floodMs / 1000).toFixed(1)} s. Peak memory: ${peakBefore} MB before, ${peak()} MB after`,
  );
} finally {
  for (const step of cleanUp.reverse()) await step();
}
