import { isIP } from 'node:net';
import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { type Host, hostSchema, loginSchema, SYSTEMS } from '../../core/host.js';
import { choice, nameSchema } from '../../core/input.js';
import { allPins, deletePin, type Pin, pinOf } from '../../store/host-keys.js';
import { allHosts, deleteHost, saveHost } from '../../store/hosts.js';
import { type Context, change, query } from '../operation.js';
import { notFound, nothing, removed } from '../subject.js';

const address = z
  .string()
  .trim()
  .toLowerCase()
  .max(253)
  .transform((text) => text.replace(/^\[(.*)\]$/, '$1').replace(/\.$/, ''))
  .refine(
    (text) => isIP(text) || /^\w[\w.-]*$/.test(text),
    'expected a host name or an IP address alone; the port and the login have their own fields',
  );
const port = z.coerce.number().int().min(1).max(65_535);
/** An empty one, as a form sends it, is none. */
const login = z.preprocess((text) => (typeof text === 'string' && !text.trim() ? null : text), loginSchema.nullable());
const tag = z
  .string()
  .transform((text) => text.trim().replace(/^tag:/i, ''))
  .pipe(nameSchema);
const tags = z
  .array(tag)
  .max(50)
  .transform((list) => [...new Set(list)]);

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
  const host = (await allHosts(db)).find((it) => it.name === name);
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
  input: z.strictObject({
    name: nameSchema,
    address,
    port: port.default(22),
    login: login.default(null),
    os: choice(SYSTEMS).default('posix'),
    tags: tags.default([]),
  }),
  output: listedSchema,
  async change({ db }, host) {
    if ((await allHosts(db)).some(({ name }) => name === host.name)) {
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
  input: z.strictObject({
    name: nameSchema,
    address: address.optional(),
    port: port.optional(),
    login: login.optional(),
    os: choice(SYSTEMS).optional(),
    tags: tags.optional(),
  }),
  output: listedSchema,
  async change(context, { name, ...changes }) {
    const before = await hostNamed(context, name);
    const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
    const host = { ...before, ...given };
    await saveHost(context.db, host);
    return { result: listed(host, await pinOf(context.db, { via: 'registered', name })), target: name, detail: given };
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
