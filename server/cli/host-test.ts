import type { Command } from 'commander';
import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { visible } from '../core/formats/text.js';
import { testInTurns } from '../core/host.js';
import { type Api, path } from './client.js';
import { print, printTable, tell } from './terminal.js';

const testSchema = z.object({
  ok: z.boolean(),
  member: z.string(),
  login: z.string().optional(),
  fingerprint: z.string().nullable(),
  error: z.string().default(''),
  hint: z.string().optional(),
});
type Test = (name: string) => Promise<z.infer<typeof testSchema>>;

export function hostTestCommand(host: Command, api: Api): void {
  host
    .command('test <hosts>')
    .description("log in to hosts or tailnet devices, and run nothing: a name, tag:prod, 'web-*' or a list of those")
    .option('--login <user>', 'instead of its default login')
    .option('--member <email>', "with this member's key instead of the owner's")
    .action(async (hosts: string, options: Record<string, string>) => {
      const test: Test = (name) => api.call('POST', path`/hosts/${name}/test`, options, testSchema);
      if (/^\s*tag:|[*?,]/i.test(hosts))
        return testSeveral(await api.call('GET', '/host-names', { hosts }, z.array(z.string())), test);
      const { ok, member, login, fingerprint, error, hint } = await test(hosts);
      if (!ok) throw new ReacherError('unreachable', error, { hint });
      print(`${member} can log in to ${hosts} as ${login}. Its key is ${fingerprint}.`);
    });
}

async function testSeveral(names: string[], test: Test): Promise<void> {
  let done = 0;
  const rows = await testInTurns(names, async (name) => {
    const tested = await test(name);
    const result = tested.ok ? 'ok' : 'failed';
    tell(visible(`[${++done}/${names.length}] ${name}: ${result}`));
    return { ...tested, name, result };
  });
  printTable(rows, ['name', 'result', 'login', 'fingerprint', 'error']);
  const failed = rows.filter(({ ok }) => !ok);
  if (!failed[0]) return tell(`${rows[0]?.member} can log in to ${rows.length} of ${rows.length}.`);
  throw new ReacherError('unreachable', `${failed.length} of ${rows.length} failed.`, {
    hint: `For the next step, test one alone: reacher host test ${failed[0].name}`,
  });
}
