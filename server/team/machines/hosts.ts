import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { withChanges } from '../../core/fields.js';
import { HOST_DEFAULTS, type Host, hostSchema } from '../../core/host.js';
import { nameSchema } from '../../core/input.js';
import { allPins, deletePin, type Pin, pinOf } from '../../store/host-keys.js';
import { allHosts, deleteHost, hostByName, saveHost } from '../../store/hosts.js';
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
});

function listed(host: Host, pin: Pin | undefined): z.infer<typeof listedSchema> {
  return { ...host, fingerprint: pin?.key.fingerprint ?? null, offered: pin?.offered?.fingerprint ?? null };
}

async function hostNamed({ db }: Context, name: string): Promise<Host> {
  const host = await hostByName(db, name);
  if (!host) throw notFound(`host ${name}`, 'host');
  return host;
}

export const listHosts = query({
  name: 'host.list',
  summary: 'List the registered hosts, with their pinned keys',
  route: 'GET /hosts',
  who: 'admin',
  input: nothing,
  output: z.array(listedSchema),
  async read({ db }) {
    const pins = new Map((await allPins(db)).filter(({ via }) => via === 'registered').map((pin) => [pin.name, pin]));
    return (await allHosts(db)).map((host) => listed(host, pins.get(host.name)));
  },
});

export const addHost = change({
  name: 'host.add',
  summary: 'Register a host; it grants nothing until a rule names it',
  route: 'POST /hosts',
  who: 'admin',
  input: newHostSchema,
  output: listedSchema,
  async change({ db }, given) {
    const host = newHost(given);
    if (await hostByName(db, host.name)) {
      throw new ReacherError('conflict', `There is already a host ${host.name}`, {
        hint: `Change it with: reacher host edit ${host.name}`,
      });
    }
    await saveHost(db, host);
    return { result: listed(host, undefined), target: host.name, detail: host };
  },
});

export const editHost = change({
  name: 'host.edit',
  summary: 'Change a host; its pinned key stays',
  route: 'PATCH /hosts/:name',
  who: 'admin',
  input: changesSchema,
  output: listedSchema,
  async change(context, { name, ...changes }) {
    const host = withChanges(await hostNamed(context, name), changes);
    await saveHost(context.db, host);
    return {
      result: listed(host, await pinOf(context.db, { via: 'registered', name })),
      target: name,
      detail: changes,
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
    await deletePin(context.db, { via: 'registered', name });
    await deleteHost(context.db, name);
    return { result: { removed: name }, target: name };
  },
});
