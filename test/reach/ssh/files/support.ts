import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startTeam } from '../../../calls/approvals/team.ts';
import { startSshd } from '../../../support/sshd.ts';

/** The team's stored secret. */
export const SECRET = 'the-stored-secret';

/** A team with one sshd, which has no SFTP. `hosts` gives each of its names the rules that everyone has there. */
export async function startHosts(hosts, { env = undefined, sshd: options = undefined } = {}) {
  const [team, sshd] = await Promise.all([startTeam({ env }), startSshd(options)]);
  for (const [host, rules] of Object.entries(hosts)) {
    await sshd.register(team.reacher, host, [team.admin]);
    for (const { effect, ...fields } of rules) await team.reacher.rule(effect, { everyone: true, host, ...fields });
  }
  return {
    ...team,
    sshd,
    call: (args, hostname = 'web') => team.admin.call('ssh_exec', { hostname, ...args }),
    /** A new file, alone in its directory. */
    file(content, name = 'app.conf') {
      const path = join(mkdtempSync(join(sshd.home, 'dir-')), name);
      if (content !== undefined) writeFileSync(path, content);
      return path;
    },
    stop: () => Promise.all([team.stop(), sshd.stop()]),
  };
}
