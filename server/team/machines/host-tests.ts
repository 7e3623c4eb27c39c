import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { type HostIdentity, identityOfHost, loginSchema } from '../../core/host.js';
import { line } from '../../core/input.js';
import { emailSchema } from '../../core/member.js';
import { matchesHostPattern } from '../../policy/glob.js';
import { pinOf } from '../../store/host-keys.js';
import { allHosts } from '../../store/hosts.js';
import { query } from '../operation.js';
import { notFound, testerOf } from '../subject.js';
import { machineName } from './host-keys.js';

export const selectHosts = query({
  name: 'host.select',
  summary: 'List the hosts and tailnet devices that a tag, a glob or a list of those names',
  route: 'GET /host-names',
  who: 'admin',
  input: z.strictObject({ hosts: line(2_000).toLowerCase().describe('Such as tag:prod, web-*') }),
  output: z.array(z.string()),
  async read({ db, reach }, { hosts: selection }) {
    const hosts = await allHosts(db);
    const machines = [...hosts.map(identityOfHost), ...(await reach.ssh.devices(hosts))];
    const entries = selection.replace(/tag:\s+/g, 'tag:').match(/[^\s,]+/g) ?? [selection];
    const names = entries.flatMap((entry) => {
      const found = machines.filter((machine) => isNamed(machine, entry)).map(({ host }) => host);
      if (found.length === 0) throw notFound(`host that matches ${entry}`, 'host');
      return found;
    });
    return [...new Set(names)];
  },
});

function isNamed({ host, tags }: HostIdentity, entry: string): boolean {
  const candidates = entry.startsWith('tag:') ? tags.map((tag) => `tag:${tag}`) : [host];
  return candidates.some((it) => matchesHostPattern(entry, it.toLowerCase()));
}

export const testHost = query({
  name: 'host.test',
  summary: 'Log in to a host or device with your own key, and run nothing',
  route: 'POST /hosts/:name/test',
  who: 'admin',
  input: z.strictObject({ name: machineName, login: loginSchema.optional(), member: emailSchema.optional() }),
  output: z.object({
    ok: z.boolean(),
    member: z.string(),
    login: z.string().optional(),
    fingerprint: z.string().nullable(),
    error: z.string().optional(),
    code: z.string().optional(),
    hint: z.string().optional(),
  }),
  async read(context, { name, login, member: email }) {
    const { db, reach, record } = context;
    const member = await testerOf(context, email);
    const hosts = await allHosts(db);
    const machine = await reach.ssh.identify(name, hosts);
    if (!machine) throw notFound(`host ${name}`, 'host');
    await record({ target: machine.name, detail: { login, key: member.email } });
    const outcome = await reach.ssh.probe(name, hosts, member, login).then(
      (used) => ({ ok: true, login: used }),
      (error: unknown) => {
        if (!(error instanceof ReacherError)) throw error;
        return { ok: false, error: error.message, code: error.code, hint: error.hint };
      },
    );
    return { ...outcome, member: member.email, fingerprint: (await pinOf(db, machine))?.key.fingerprint ?? null };
  },
});
