import type { SshAction } from '../../core/action.js';
import type { Allowance } from '../../core/budget.js';
import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import type { Host, HostIdentity } from '../../core/host.js';
import type { JobStore } from '../../core/job.js';
import type { KeyStore, PinStore, SshDriver, SshPlan, SshPort } from '../../core/ports/ssh.js';
import type { DeviceDirectory } from '../../core/ports/tailnet.js';
import type { Vault } from '../../core/services.js';
import type { Guard } from '../../net/guard.js';
import type { Endpoint } from '../../net/socks.js';
import { sshWrites } from '../../policy/host.js';
import type { RelayOf } from '../http/dispatchers.js';
import { type Account, createAccounts, loginOn, NotOpen, type Selection } from './accounts.js';
import { commandLine } from './command-line.js';
import { createFileAccess } from './files/access.js';
import type { Supplies } from './files/supplies.js';
import { createBastions } from './hops/bastions.js';
import { startAdoption } from './job-adoption.js';
import { createJobKeeper } from './job-keeper.js';
import { followJob, noteJob, watchJob } from './job-reader.js';
import { createAuthority, type SigningKey } from './login/authority.js';
import { createMachines, type Machine } from './machines.js';
import { createMemberKeys, type Keys } from './member-keys.js';
import { createPool } from './pool.js';
import { type PrivateKey, parsePrivateKey } from './private-key.js';
import { createRunner } from './runner.js';
import { createStart } from './start.js';
import { createTranscriber, type Dependencies as TranscriberDependencies } from './transcriber.js';
import type { Connect } from './transport.js';
import { createTurns } from './waiting.js';

const PROGRESS_MS = 2_000;
/** sshd starts to drop connections at ten that have not logged in, and the pool has its own share of those. */
const LOGINS_AGAIN_PER_HOST = 2;

type Place = HostIdentity & Pick<SshAction, 'endpoint' | 'os' | 'login' | 'isDefaultLogin'>;

interface Dependencies extends TranscriberDependencies {
  guard: Guard;
  output: Allowance;
  vault: Vault;
  directory: DeviceDirectory;
  supplies: Supplies;
  pins: PinStore;
  keys: KeyStore;
  ownerKey: PrivateKey | undefined;
  /** The SOCKS5 port of a userspace tailscaled. */
  proxy: Endpoint | undefined;
  defaultLogin: string | undefined;
  devicePort: number;
  allowedDirs: string[];
}

export function createSshDriver(dependencies: Dependencies): SshDriver & { relayOf: RelayOf } {
  const { guard, vault, log, pins, jobs, redact, ownerKey, proxy, allowedDirs, ownerOf, output } = dependencies;
  const keysOf = createMemberKeys({ vault, ownerKey, ...dependencies.keys });
  const machines = createMachines(dependencies);
  const accounts = createAccounts(machines);
  const authority = createAuthority(vault);
  const authorities = async (): Promise<SigningKey[]> =>
    (await dependencies.keys.authority()).map(({ sealed }) => authority.open(sealed));
  const bastions = createBastions({ guard, pins, proxy, authorities });
  const { connect } = bastions;
  const pool = createPool(connect, pins);
  const transcriber = createTranscriber(dependencies);
  const store: JobStore = {
    ...jobs,
    end: (job, ending) => transcriber.jobEnded(job).then(() => jobs.end(job, ending)),
  };
  const keeper = createJobKeeper(store, log);
  const turns = createTurns(LOGINS_AGAIN_PER_HOST);
  const logInAgain: Connect = (login) => turns(login.machine.endpoint).then((end) => connect(login).finally(end));
  const adoption = startAdoption({ store, keeper, machines, ownerOf, keysOf, logInAgain, output, log });
  const runner = createRunner({ start: createStart(pool, logInAgain), store, keeper, output, log });
  /** A tag runs on the hosts that were judged, even if the tailnet has changed since. */
  const selections = new WeakMap<Call, Selection>();

  function actionAt(place: Place, { shell, command, cwd, stdin, tty }: SshPlan, call: Call): SshAction {
    const action = {
      ...place,
      kind: 'ssh' as const,
      shell,
      command,
      cwd,
      hasStdin: stdin !== undefined,
      tty,
      allowedDirs,
    };
    return { ...action, writes: sshWrites(action, call.access.rules) };
  }

  async function resolve(plan: SshPlan, call: Call): Promise<SshAction[]> {
    try {
      const selection = await accounts.select(plan, call.access);
      // What one host cannot take is refused before anything runs on the others.
      for (const os of new Set(selection.accounts.map(({ machine }) => machine.os))) commandLine(plan, os);
      selections.set(call, selection);
      return selection.accounts.map((account) => actionAt(placeOf(account), plan, call));
    } catch (error) {
      if (!(error instanceof NotOpen && error.refused)) throw error;
      // The rules refuse the bare name, so the refusal and its audit row can name the rule and the host.
      const login = { login: plan.user ?? 'its default login', isDefaultLogin: !plan.user };
      return [actionAt({ ...error.refused, endpoint: '', os: 'posix', ...login }, plan, call)];
    }
  }

  async function concealedKeys(call: Call): Promise<Keys> {
    const keys = await keysOf(call.access.member, call.access.credentials);
    for (const { scrubber } of keys) call.conceal(scrubber);
    return keys;
  }

  const files = createFileAccess(dependencies.supplies, {
    resolve,
    transcriber,
    async placeOf(call) {
      const [account] = selections.get(call)?.accounts ?? [];
      if (!account) throw new Error('The call was resolved to no host');
      return { pool, call, login: { ...account, member: call.access.member, keys: await concealedKeys(call) } };
    },
  });

  function open(call: Call): SshPort {
    return {
      async run(plan, times) {
        const { accounts: chosen, ...rest } = selections.get(call) ?? (await accounts.select(plan, call.access));
        for (const account of chosen) call.permit(files.withSent(actionAt(placeOf(account), plan, call), call));
        const keys = await concealedKeys(call);
        const logins = chosen.map((account) => ({ ...account, member: call.access.member, keys }));
        const runs = transcriber.around(call, plan, () =>
          files.runCommand(plan, call, times.timeout, (ready) => runner(call, { plan: ready, logins, ...times })),
        );
        return { ...rest, runs: await withProgress(call, runs) };
      },
      file: (plan) => withProgress(call, files.runFile(plan, call)),
      async follow(id, options) {
        await concealedKeys(call);
        return withProgress(call, followJob({ store, accounts, keeper }, call, { id, ...options }));
      },
    };
  }

  const anyMachine = (name: string, hosts: readonly Host[]): Promise<Machine | undefined> =>
    machines.named(name, { hosts, sees: () => true });

  return {
    open,
    authority,
    relayOf(name, { hosts, member, credentials }) {
      const [machine] = machines.registered({ hosts, sees: ({ host }) => host === name });
      if (!machine) throw new ReacherError('not_found', `There is no host ${name}`);
      return bastions.relayAt(machine, member, () => keysOf(member, credentials));
    },
    describe: (access) => accounts.describe(access) + (access.keepOutputDays ? ' Admins can read the output.' : ''),
    watch: (job, access) => watchJob({ store, accounts, redact }, job, access),
    resolve: (plan, call) => ('job' in plan ? noteJob(store, call, plan).then(() => []) : files.resolve(plan, call)),
    preview: async (plan, call, look) => ('path' in plan ? files.preview(plan, call, look) : undefined),
    close: () => adoption.close().then(keeper.close).finally(pool.close).finally(bastions.close),
    async keyOf(member) {
      const [{ publicKey, fingerprint, source }] = await keysOf(member);
      return { publicKey, fingerprint, source };
    },
    async readKey(typed, { email }) {
      const { text, publicKey, fingerprint, source } = await parsePrivateKey(typed, email, 'imported');
      return { privateKey: text, publicKey, fingerprint, source };
    },
    identify: async (name, hosts) => (await anyMachine(name, hosts))?.id,
    devices: (hosts) => machines.devices({ hosts, sees: () => true }),
    async probe(name, hosts, member, asked) {
      const machine = await anyMachine(name, hosts);
      if (!machine) throw new ReacherError('not_found', `There is no host ${name}`);
      const login = loginOn(machine, asked);
      (await connect({ machine, login, member, keys: await keysOf(member) })).close();
      return login;
    },
  };
}

function placeOf({ machine, login }: Account): Place {
  const { host, aliases, tags, via, os, endpoint, defaultLogin } = machine;
  return { host, aliases, tags, via, os, endpoint, login, isDefaultLogin: login === defaultLogin };
}

function withProgress<T>(call: Call, work: Promise<T>): Promise<T> {
  const startedAt = Date.now();
  const tell = (): void => call.progress(`Still running after ${Math.round((Date.now() - startedAt) / 1000)} s`);
  const timer = setInterval(tell, PROGRESS_MS);
  return work.finally(() => clearInterval(timer));
}
