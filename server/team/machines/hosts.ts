import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { withChanges } from '../../core/fields.js';
import { bastionsOf, HOST_DEFAULTS, type Host, hostSchema, MAX_HOPS } from '../../core/host.js';
import { nameSchema } from '../../core/input.js';
import { listNames } from '../../core/ports/driver.js';
import { connectionsThrough } from '../../store/connections.js';
import { allPins, deletePin, type Pin, pinOf } from '../../store/host-keys.js';
import { allHosts, deleteHost, hostByName, hostsBehind, saveHost } from '../../store/hosts.js';
import { clearCredentialsIfMoved } from '../apis/connection-routes.js';
import { type Context, change, query } from '../operation.js';
import { notFound, nothing, removed } from '../subject.js';

const changesSchema = hostSchema.partial().extend({ name: nameSchema });

/** A new host: its name, its address, and whatever differs from the defaults. */
export const newHostSchema = changesSchema.extend({ address: hostSchema.shape.address });

export function newHost({ name, address, ...given }: z.infer<typeof newHostSchema>): Host {
  return { name, address, ...withChanges(HOST_DEFAULTS, given) };
}

const listedSchema = hostSchema.extend({
  /** Null until its first use. */
  fingerprint: z.string().nullable(),
  /** A key that it has shown since, and that was refused. */
  offered: z.string().nullable(),
  warning: z.string().optional(),
});

const NO_LOGIN =
  'It has no default login, so only a rule that names a login opens it, and each call must name that too.';

function listed({ environment }: Context, host: Host, pin: Pin | undefined): z.infer<typeof listedSchema> {
  const warning = (host.login ?? environment.defaultLogin) ? undefined : NO_LOGIN;
  return { ...host, fingerprint: pin?.key.fingerprint ?? null, offered: pin?.offered?.fingerprint ?? null, warning };
}

async function hostNamed({ db }: Context, name: string): Promise<Host> {
  const host = await hostByName(db, name);
  if (!host) throw notFound(`host ${name}`, 'host');
  return host;
}

/** Checks the way to a host, and to those behind it. It reads only those near it, since a file may add thousands. */
async function checkRoute({ db }: Context, host: Host): Promise<void> {
  if (host.via === null) return;
  const near = new Map([[host.name, host]]);
  for (let via: string | null = host.via; via !== null && !near.has(via); ) {
    const bastion: Host | undefined = await hostByName(db, via);
    if (bastion) near.set(via, bastion);
    via = bastion?.via ?? null;
  }
  let level = [host];
  for (let depth = 0; level.length > 0 && depth <= MAX_HOPS; depth++) {
    for (const it of level) bastionsOf(it, near.set(it.name, it));
    level = await hostsBehind(
      db,
      level.map(({ name }) => name),
    );
  }
}

export const listHosts = query({
  name: 'host.list',
  summary: 'List the registered hosts, with their pinned keys',
  route: 'GET /hosts',
  who: 'admin',
  input: nothing,
  output: z.array(listedSchema),
  async read(context) {
    const { db } = context;
    const pins = new Map((await allPins(db)).filter(({ via }) => via === 'registered').map((pin) => [pin.name, pin]));
    return (await allHosts(db)).map((host) => listed(context, host, pins.get(host.name)));
  },
});

export const addHost = change({
  name: 'host.add',
  summary: 'Register a host; it grants nothing until a rule names it',
  route: 'POST /hosts',
  who: 'admin',
  input: newHostSchema,
  output: listedSchema,
  async change(context, given) {
    const { db } = context;
    const host = newHost(given);
    if (await hostByName(db, host.name)) {
      throw new ReacherError('conflict', `There is already a host ${host.name}`, {
        hint: `Change it with: reacher host edit ${host.name}`,
      });
    }
    await checkRoute(context, host);
    await saveHost(db, host);
    return { result: listed(context, host, undefined), target: host.name, detail: host };
  },
});

export const editHost = change({
  name: 'host.edit',
  summary: 'Change a host; its pinned key stays. If it moves, credentials sent through it over plain HTTP are deleted',
  route: 'PATCH /hosts/:name',
  who: 'admin',
  input: changesSchema,
  output: listedSchema.extend({ clearedCredentials: z.number() }),
  async change(context, { name, ...changes }) {
    const before = await hostNamed(context, name);
    const host = withChanges(before, changes);
    await checkRoute(context, host);
    const clearedCredentials = await clearCredentialsIfMoved(context.db, before, host);
    await saveHost(context.db, host);
    return {
      result: { ...listed(context, host, await pinOf(context.db, { via: 'registered', name })), clearedCredentials },
      target: name,
      detail: { ...changes, ...(clearedCredentials > 0 && { clearedCredentials }) },
    };
  },
});

export const removeHost = change({
  name: 'host.remove',
  summary: 'Remove a host with its pinned key and the rules that open it by name',
  route: 'DELETE /hosts/:name',
  who: 'admin',
  input: z.object({ name: nameSchema }),
  output: removed,
  async change(context, { name }) {
    await hostNamed(context, name);
    const behind = (await hostsBehind(context.db, [name])).map((it) => it.name);
    if (behind.length > 0) {
      throw new ReacherError('conflict', `Other hosts are reached through ${name}: ${listNames(behind)}`, {
        hint: 'Remove them first, or give them another way.',
      });
    }
    const through = (await connectionsThrough(context.db, name)).map((it) => it.name);
    if (through.length > 0) {
      throw new ReacherError('conflict', `Connections go through ${name}: ${listNames(through)}`, {
        hint: 'Remove them first, or give them another way.',
      });
    }
    await deletePin(context.db, { via: 'registered', name });
    await deleteHost(context.db, name);
    return { result: { removed: name }, target: name };
  },
});
