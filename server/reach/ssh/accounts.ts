import type { Access } from '../../core/access.js';
import { ReacherError } from '../../core/errors.js';
import { type HostIdentity, loginSchema } from '../../core/host.js';
import { parseInput } from '../../core/input.js';
import type { Invocation } from '../../core/job.js';
import { listNames } from '../../core/ports/driver.js';
import type { SshPlan } from '../../core/ports/ssh.js';
import { mayReachHost } from '../../policy/host.js';
import type { Machine, Machines, View } from './machines.js';

const MAX_HOSTS = 100;
/** Every conversation pays for the list of hosts, and the whole list of tools has 9 KB. */
const MAX_LIST_BYTES = 200;

export interface Account {
  machine: Machine;
  login: string;
}

export interface Selection {
  accounts: Account[];
  several: boolean;
  warning?: string;
}

/** A name that leads to no machine for this member. Nothing in it depends on whether such a machine exists. */
export class NotOpen extends ReacherError {
  /** A host known by that name alone, if the rules would refuse one. */
  readonly refused: HostIdentity | undefined;

  constructor(name: string, refused: HostIdentity | undefined, hint: string) {
    const reason = `There is no host ${name}, or no rule opens it to you`;
    super('denied', reason, { hint, fields: { blocked: true, reason, matched_rule: null } });
    this.refused = refused;
  }
}

export interface Accounts {
  /** Turns a call's `hostname` and `user` into machines that are open to the member, each with its login. */
  select(plan: Pick<SshPlan, 'hostname' | 'user'>, access: Access): Promise<Selection>;
  /** Whether the host and login of an earlier command are open to the member now. */
  isOpen(earlier: Invocation, access: Access): Promise<boolean>;
  describe(access: Access): string;
}

export function loginOn(machine: Machine, asked: string | undefined): string {
  const login = asked ?? machine.defaultLogin;
  if (login) return login;
  throw new ReacherError('invalid_input', `No login is set for ${machine.host}`, {
    hint: 'Pass user, or have an admin set a login on the host or SSH_DEFAULT_USER.',
  });
}

export function createAccounts(machines: Machines): Accounts {
  const viewOf = ({ hosts, rules }: Access): View => ({ hosts, sees: (machine) => mayReachHost(machine, rules) });

  function describe(access: Access): string {
    const open = machines.registered(viewOf(access));
    return open.length > 0
      ? `Your hosts: ${listHosts(open)}. tailscale_status lists all.`
      : 'tailscale_status lists the devices open to you; an admin adds hosts with `reacher host add` and a rule.';
  }

  function notOpen(name: string, access: Access): NotOpen {
    const host: HostIdentity = { host: name.toLowerCase(), aliases: [], tags: [], via: 'registered' };
    const couldBeOpen = /^tag:/i.test(name) || [host, { ...host, via: 'tailnet' } as const].some(viewOf(access).sees);
    return new NotOpen(name, couldBeOpen ? undefined : host, describe(access));
  }

  async function expand(name: string, view: View): Promise<{ found: Machine[]; warning?: string }> {
    const tag = /^tag:(.*)/i.exec(name)?.[1]?.toLowerCase();
    if (tag === undefined) return { found: [(await machines.named(name, view)) ?? []].flat() };
    const hasTag = ({ tags }: Machine): boolean => tags.some((it) => it.toLowerCase() === tag);
    const hosts = machines.registered(view).filter(hasTag);
    try {
      return { found: [...hosts, ...(await machines.devices(view)).filter(hasTag)] };
    } catch (error) {
      if (hosts.length === 0 || !(error instanceof ReacherError)) throw error;
      return { found: hosts, warning: `Tailnet devices were left out: ${error.message}` };
    }
  }

  async function select({ hostname, user }: Pick<SshPlan, 'hostname' | 'user'>, access: Access): Promise<Selection> {
    const entries = hostname.split(/[,\n]/).flatMap((entry) => entry.trim() || []);
    if (entries.length === 0) throw new ReacherError('invalid_input', 'hostname: required', { hint: describe(access) });
    const accounts = new Map<string, Account>();
    let warning: string | undefined;
    for (const entry of new Set(entries)) {
      const { name, login: asked } = splitLogin(entry, user);
      const expanded = await expand(name, viewOf(access));
      if (expanded.found.length === 0) throw notOpen(name.slice(0, 300), access);
      warning ??= expanded.warning;
      for (const machine of expanded.found) {
        const login = loginOn(machine, asked);
        accounts.set(JSON.stringify([machine.id, login]), { machine, login });
      }
      if (accounts.size > MAX_HOSTS) {
        throw new ReacherError('too_large', `One call runs on at most ${MAX_HOSTS} hosts`, {
          hint: 'Nothing was run. Name the hosts in several calls.',
        });
      }
    }
    return { accounts: [...accounts.values()], several: entries.length > 1 || /(^|@)\s*tag:/i.test(hostname), warning };
  }

  async function isOpen({ hostname, user: login }: Invocation, access: Access): Promise<boolean> {
    const machine = await machines.named(hostname, viewOf(access));
    if (machine?.host !== hostname) return false;
    return mayReachHost(machine, access.rules, { login, isDefaultLogin: login === machine.defaultLogin });
  }

  return { select, isOpen, describe };
}

/** Names come first: what is left of the room goes to each one's description in turn. */
function listHosts(open: readonly Machine[]): string {
  const entryOf = ({ host, os }: Machine, description?: string | null): string => {
    const details = [os === 'windows' && 'Windows', description].filter(Boolean).join('; ');
    return details ? `${host} (${details})` : host;
  };
  let room = open.reduce((left, machine) => left - entryOf(machine).length - 2, MAX_LIST_BYTES);
  const entries = open.map((machine) => {
    // It is sent as JSON, and comes with brackets or a separator of up to three characters.
    const size = Buffer.byteLength(JSON.stringify(machine.description ?? '')) + 1;
    if (!machine.description || size > room) return entryOf(machine);
    room -= size;
    return entryOf(machine, machine.description);
  });
  return listNames(entries, MAX_LIST_BYTES);
}

/** `deploy@web`, as ssh takes it. */
function splitLogin(entry: string, user: string | undefined): { name: string; login: string | undefined } {
  const at = entry.lastIndexOf('@');
  if (at < 0) return { name: entry, login: user };
  const login = parseInput(loginSchema, entry.slice(0, at));
  if (user && user !== login) {
    throw new ReacherError('invalid_input', `hostname names the login ${login}, but user is ${user}`);
  }
  return { name: entry.slice(at + 1), login };
}
