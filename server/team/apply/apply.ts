import { z } from 'zod';
import { parseYaml } from '../../core/formats/yaml.js';
import { flag } from '../../core/input.js';
import { appliedSchema } from '../../core/team-file.js';
import { rehearse } from '../../store/engine/rehearse.js';
import { readSwitches } from '../../store/switches.js';
import { type Context, change } from '../operation.js';
import { setSwitches } from '../switches.js';
import { applyConnections, pruneConnections } from './connections.js';
import { changedFields } from './entries.js';
import { type TeamFile, teamFileSchema } from './file.js';
import { applyHosts, pruneHosts } from './hosts.js';
import { applyGroups, applyMembers, pruneGroups, pruneMembers } from './members.js';
import { type Pass, startPass } from './pass.js';
import { applyRules, pruneRules, sparingRules } from './rules.js';

export const draftSchema = z.strictObject({
  yaml: z.string(),
  secrets: z.record(z.string(), z.string()).default({}).describe('What each reference holds, by connection'),
  prune: flag.default(false).describe('Remove what the file lacks, in the sections that it has'),
});

export const applyTeam = change({
  name: 'team.apply',
  summary: 'Make the team match a YAML file, all or nothing',
  route: 'POST /apply',
  who: 'admin',
  input: draftSchema.extend({ dryRun: flag.default(false) }),
  output: appliedSchema,
  async change(context, { dryRun, ...draft }) {
    const pass = (): Promise<Pass> => applyFile(context, draft);
    const { differences, invites, steps } = await (dryRun ? rehearse(context.db, pass) : pass());
    const detail = {
      dryRun,
      prune: draft.prune,
      changes: differences.filter(({ action }) => action !== 'keep').length,
    };
    return dryRun
      ? { result: { differences, invites: [] }, detail }
      : { result: { differences, invites }, detail, steps };
  },
});

export function applyFile(context: Context, { yaml, secrets, prune }: z.infer<typeof draftSchema>): Promise<Pass> {
  const document = parseYaml(yaml);
  return reconcile(
    startPass(context, document, prune),
    document.read(teamFileSchema),
    new Map(Object.entries(secrets)),
  );
}

async function reconcile(pass: Pass, file: TeamFile, secrets: ReadonlyMap<string, string>): Promise<Pass> {
  await applySwitches(pass, file);
  await applyGroups(pass, file);
  await applyMembers(pass, file);
  await pruneRules(pass, file);
  // Before the new ones come, so that a connection can take the origin of one that goes.
  await sparingRules(pass, file, 'connections', pruneConnections);
  await applyHosts(pass, file);
  await applyConnections(pass, file, secrets);
  // Afterwards, so that a bastion can go once its hosts and connections have another.
  await sparingRules(pass, file, 'hosts', pruneHosts);
  await applyRules(pass, file);
  await sparingRules(pass, file, 'members', pruneMembers);
  await pruneGroups(pass, file);
  return pass;
}

async function applySwitches(pass: Pass, { team }: TeamFile): Promise<void> {
  const before = await readSwitches(pass.context.db);
  const details = changedFields(before, { ...before, ...team });
  if (!team || details.length === 0) return;
  await pass.perform(setSwitches, team);
  pass.report('change', 'team', 'switches', details);
}
