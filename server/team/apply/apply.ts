import { z } from 'zod';
import { parseYaml } from '../../core/formats/yaml.js';
import { flag } from '../../core/input.js';
import { appliedSchema } from '../../core/team-file.js';
import { rehearse } from '../../store/engine/rehearse.js';
import { readSwitches } from '../../store/switches.js';
import { change } from '../operation.js';
import { setSwitches } from '../switches.js';
import { applyConnections, pruneConnections } from './connections.js';
import { changedFields } from './entries.js';
import { type TeamFile, teamFileSchema } from './file.js';
import { applyHosts, pruneHosts } from './hosts.js';
import { applyGroups, applyMembers, pruneGroups, pruneMembers } from './members.js';
import { type Run, startRun } from './pass.js';
import { applyRules, pruneRules, sparingRules } from './rules.js';

export const applyTeam = change({
  name: 'team.apply',
  summary: 'Make the team match a YAML file, all or nothing',
  route: 'POST /apply',
  who: 'admin',
  input: z.strictObject({
    yaml: z.string(),
    secrets: z.record(z.string(), z.string()).default({}).describe('What each reference holds, by connection'),
    dryRun: flag.default(false),
    prune: flag.default(false).describe('Remove what the file lacks, in the sections that it has'),
  }),
  output: appliedSchema,
  async change(context, { yaml, secrets, dryRun, prune }) {
    const document = parseYaml(yaml);
    const file = document.read(teamFileSchema);
    const pass = (): Promise<Run> =>
      reconcile(startRun(context, document, prune), file, new Map(Object.entries(secrets)));
    const { differences, invites, steps } = await (dryRun ? rehearse(context.db, pass) : pass());
    const detail = { dryRun, prune, changes: differences.filter(({ action }) => action !== 'keep').length };
    return dryRun
      ? { result: { differences, invites: [] }, detail }
      : { result: { differences, invites }, detail, steps };
  },
});

async function reconcile(run: Run, file: TeamFile, secrets: ReadonlyMap<string, string>): Promise<Run> {
  await applySwitches(run, file);
  await applyGroups(run, file);
  await applyMembers(run, file);
  await pruneRules(run, file);
  // Before the new ones come, so that a connection can take the origin of one that goes.
  await sparingRules(run, file, 'connections', pruneConnections);
  await applyConnections(run, file, secrets);
  await sparingRules(run, file, 'hosts', pruneHosts);
  await applyHosts(run, file);
  await applyRules(run, file);
  await sparingRules(run, file, 'members', pruneMembers);
  await pruneGroups(run, file);
  return run;
}

async function applySwitches(run: Run, { team }: TeamFile): Promise<void> {
  const before = await readSwitches(run.context.db);
  const details = changedFields(before, { ...before, ...team });
  if (!team || details.length === 0) return;
  await run.perform(setSwitches, team);
  run.report('change', 'team', 'switches', details);
}
