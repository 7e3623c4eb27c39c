import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { z } from 'zod';
import { messageOf, ReacherError } from '../core/errors.js';
import { inUtc } from '../core/formats/durations.js';
import { inFile } from '../core/formats/file-text.js';
import { visible } from '../core/formats/text.js';
import { parseYaml } from '../core/formats/yaml.js';
import { type Applied, appliedSchema, type Replayed, referenceSchema, replayedSchema } from '../core/team-file.js';
import type { Api } from './client.js';
import { printDifferences, tellChanges } from './differences.js';
import { print, readText, tell } from './terminal.js';

/** All that the CLI reads of the file. The service checks the rest. */
const referencesSchema = z.object({
  connections: z
    .array(z.object({ name: z.string().trim().toLowerCase(), credential: referenceSchema.optional() }), {
      error: 'expected a list, with "- " before each entry',
    })
    .nullish(),
});

type Variable = (name: string) => string | undefined;

export function applyCommands(program: Command, api: Api, variable: Variable): void {
  program
    .command('apply <file>')
    .description('make the team match a YAML file, all or nothing')
    .option('--dry-run', 'show the difference, and change nothing')
    .option('--prune', 'remove what the file lacks, in the sections that it has')
    .option('--replay <period>', 'with --dry-run: list the calls of the last 7d, say, whose verdict would change')
    .action(
      async (
        file: string,
        { replay: period, dryRun, prune }: { replay?: string; dryRun?: boolean; prune?: boolean },
      ) => {
        if (period !== undefined && !dryRun) throw new ReacherError('invalid_input', '--replay goes with --dry-run');
        try {
          const yaml = await readText(file);
          const draft = { yaml, secrets: await resolveSecrets(yaml, dirname(file), variable), prune };
          show(await api.call('POST', '/apply', { ...draft, dryRun }, appliedSchema), dryRun);
          if (period !== undefined) showReplay(await api.call('POST', '/replay', { ...draft, period }, replayedSchema));
        } catch (error) {
          throw inFile(file, error);
        }
      },
    );
  program
    .command('export [file]')
    .description('print the team as YAML for apply, or write it to a file; it holds no secret')
    .action(async (file?: string) => {
      const { yaml } = await api.call('GET', '/export', {}, z.object({ yaml: z.string() }));
      if (!file) return print(yaml.trimEnd());
      await writeFile(file, yaml).catch((cause: unknown) => {
        throw new ReacherError('invalid_input', `Cannot write ${file}: ${messageOf(cause)}`);
      });
      tell(`Wrote ${file}.`);
    });
}

async function resolveSecrets(yaml: string, dir: string, variable: Variable): Promise<Record<string, string>> {
  const readIfThere = (path: string): Promise<string> | undefined => (existsSync(path) ? readText(path) : undefined);
  const secrets = new Map<string, string>();
  for (const { name, credential } of parseYaml(yaml).read(referencesSchema).connections ?? []) {
    if (!credential) continue;
    const secret = 'env' in credential ? variable(credential.env) : await readIfThere(resolve(dir, credential.file));
    if (secret?.trim()) secrets.set(name, secret);
  }
  return Object.fromEntries(secrets);
}

function show({ differences, invites }: Applied, dryRun: boolean | undefined): void {
  printDifferences(differences);
  for (const { email, link } of invites) print(`Invite ${visible(email)}: ${link}`);
  tellChanges(differences, dryRun);
}

function showReplay({ changed, judged, changedCalls, unjudged, stoppedAt }: Replayed): void {
  for (const { before, after, member, what, where, reason, calls, last } of changed) {
    print(visible(`! ${before} -> ${after}: ${member} on ${where}: ${what}`).replaceAll('\n', '⏎'));
    print(visible(`    ${calls === 1 ? 'once,' : `${calls} times, last`} at ${inUtc(last)}. ${reason}`));
  }
  const unlisted = changedCalls - changed.reduce((sum, { calls }) => sum + calls, 0);
  print(`Recorded calls whose verdict would change: ${changedCalls} of ${judged}. Could not be judged: ${unjudged}.`);
  if (unlisted > 0) print(`The list is full, and leaves out ${unlisted} of them.`);
  if (stoppedAt) print(`There are too many calls to read, so those before ${inUtc(stoppedAt)} are left out.`);
}
