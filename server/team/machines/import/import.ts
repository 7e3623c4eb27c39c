import { z } from 'zod';
import { ReacherError } from '../../../core/errors.js';
import { withChanges } from '../../../core/fields.js';
import { bastionsOf, hostSchema } from '../../../core/host.js';
import { choice, flag, line, parseInput } from '../../../core/input.js';
import { type Difference, importedSchema } from '../../../core/team-file.js';
import { allHosts, saveHost } from '../../../store/hosts.js';
import { clearCredentialsIfMoved, movedWith } from '../../apis/connection-routes.js';
import { changedFields, writeHost } from '../../apply/entries.js';
import { type AuditNote, change } from '../../operation.js';
import { addHost, editHost, newHost } from '../hosts.js';
import { readAnsible } from './ansible.js';
import { planHosts } from './plan.js';
import { readSshConfig } from './ssh-config.js';

const READERS = { 'ssh-config': readSshConfig, ansible: readAnsible };

const MAX_INVENTORY_CHARS = 1024 * 1024;
const fileText = z
  .string()
  .max(MAX_INVENTORY_CHARS, 'is larger than 1 MiB')
  .overwrite((text) => text.replace(/^\ufeff/, ''));

export const importHosts = change({
  name: 'host.import',
  summary: 'Register the hosts of an ssh config or an Ansible inventory, all or nothing; it grants and removes nothing',
  route: 'POST /host-imports',
  who: 'admin',
  input: z.strictObject({
    format: choice(['ssh-config', 'ansible']),
    text: fileText,
    related: z
      .record(z.string(), z.array(z.strictObject({ name: line(1_000), text: fileText })))
      .default({})
      .describe('The files of each Include pattern, or of each group_vars/NAME and host_vars/NAME'),
    dryRun: flag.default(false),
  }),
  output: importedSchema,
  async change({ db }, { format, text, related, dryRun }) {
    const { planned, omissions } = planHosts(READERS[format](text, new Map(Object.entries(related))));
    if (planned.length + omissions.length === 0) throw new ReacherError('invalid_input', 'The file names no hosts');
    const hosts = new Map((await allHosts(db)).map((host) => [host.name, host]));
    const differences: Difference[] = [];
    const steps: AuditNote[] = [];

    for (const { host: given, implied } of planned) {
      const { name } = given;
      const before = hosts.get(name);
      if (before && implied) continue;
      // What the file does not give stays, so that a repeat never undoes an admin's edit.
      const tags = [...(before?.tags ?? []), ...(given.tags ?? [])];
      const host = parseInput(hostSchema, { ...(before ? withChanges(before, given) : newHost(given)), tags });
      const details = changedFields(before && writeHost(before), writeHost(host));
      if (details.length === 0) continue;
      const moved = before ? await movedWith(db, before, host) : [];
      if (moved.length > 0) details.push(`credentials deleted with the old route: those of ${moved.join(', ')}`);
      const clearedCredentials = before && !dryRun ? await clearCredentialsIfMoved(db, before, host) : 0;
      const detail = { ...host, ...(clearedCredentials > 0 && { clearedCredentials }) };
      hosts.set(name, host);
      differences.push({ action: before ? 'change' : 'add', kind: 'host', name, details });
      steps.push({ action: (before ? editHost : addHost).name, target: name, detail });
      if (!dryRun) await saveHost(db, host);
    }
    for (const host of hosts.values()) bastionsOf(host, hosts);

    const result = { differences, unchanged: planned.length - differences.length, omissions };
    return { result, detail: { format, dryRun, changes: differences.length }, steps: dryRun ? [] : steps };
  },
});
