import { type Command, CommanderError } from 'commander';
import { ReacherError } from '../core/errors.js';
import { type Checkup, checkupSchema, type Finding, fail, ok } from '../core/finding.js';
import { visible } from '../core/formats/text.js';
import type { Api, Fetch } from './client.js';
import { walkDiscovery } from './discovery.js';
import { print, tell } from './terminal.js';

export interface DoctorDependencies {
  api: Api;
  fetchOutside: Fetch;
  /** REACHER_URL, when the CLI is pointed at a service elsewhere. */
  remoteUrl(): string | undefined;
  checkStopped(): Promise<Checkup>;
}

export function doctorCommand(program: Command, dependencies: DoctorDependencies): void {
  program
    .command('doctor')
    .description('check the set-up, and say how to fix what fails')
    .option('--member <email>', 'who tests the connections; by default you, or on the server the owner')
    .option('--json', 'print the findings as JSON')
    .action(async ({ member, json }: { member?: string; json?: boolean }) => {
      const { publicUrl, findings } = await checkService(dependencies, member);
      if (publicUrl) findings.push(...(await walkDiscovery(publicUrl, dependencies.fetchOutside)));
      const passed = findings.every(({ status }) => status !== 'fail');
      if (json) print(JSON.stringify({ ok: passed, findings }, null, 2));
      else show(findings);
      if (!passed) throw new CommanderError(1, 'reacher.doctor', 'A check failed');
    });
}

/** A running service checks itself, since its settings and its user may differ from this shell's. */
async function checkService({ api, remoteUrl, checkStopped }: DoctorDependencies, member?: string): Promise<Checkup> {
  const check = 'service';
  try {
    const { publicUrl, findings } = await api.call('POST', '/doctor', { member }, checkupSchema);
    return { publicUrl, findings: [{ check, ...ok('It is running') }, ...findings] };
  } catch (error) {
    if (!(error instanceof ReacherError)) throw error;
    const finding = { check, ...fail(error.message, error.hint ?? 'Correct that, and check again.') };
    // Any other code is about the CLI's own settings, read before it asks.
    const isDown = error.code === 'unreachable';
    if (!isDown && error.code !== 'unavailable') return { findings: [{ ...finding, check: 'settings' }] };
    const remote = remoteUrl();
    if (remote || !isDown) return { publicUrl: remote, findings: [finding] };
    const { publicUrl, findings } = await checkStopped();
    return { publicUrl, findings: [finding, ...findings] };
  }
}

function show(findings: readonly Finding[]): void {
  const width = Math.max(...findings.map(({ check }) => check.length));
  const indent = ' '.repeat(width + 8);
  for (const { check, status, message, fix } of findings) {
    const label = (status === 'fail' ? 'FAIL' : status).padEnd(4);
    const text = fix ? `${message}\n-> ${fix}` : message;
    print(visible(`${label}  ${check.padEnd(width)}  ${text.replaceAll('\n', `\n${indent}`)}`));
  }
  const count = (wanted: Finding['status']): number => findings.filter(({ status }) => status === wanted).length;
  tell(`\n${count('ok')} ok, ${count('warn')} with a warning, ${count('fail')} failed, ${count('skip')} skipped.`);
}
