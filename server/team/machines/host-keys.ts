import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { describeKey, type HostKey, type MachineId } from '../../core/host.js';
import { flag, line, parsedBy } from '../../core/input.js';
import { actorName } from '../../core/member.js';
import { allPins, deletePin, type Pin, pinOf, savePin } from '../../store/host-keys.js';
import { hostByName } from '../../store/hosts.js';
import { type Context, change, query } from '../operation.js';
import { nothing, removed } from '../subject.js';

export const machineName = line(253).toLowerCase();

const pinSchema = z.object({
  name: z.string(),
  via: z.enum(['registered', 'tailnet']),
  fingerprint: z.string(),
  type: z.string().nullable(),
  /** A key that it has shown since, and that was refused. */
  offered: z.string().nullable(),
  pinnedBy: z.string(),
  pinnedAt: z.date(),
});

function shown({ key, offered, ...pin }: Pin): z.infer<typeof pinSchema> {
  return { ...pin, ...key, offered: offered?.fingerprint ?? null };
}

/** A fingerprint, or a line of `ssh-keygen -l`, `ssh-keyscan`, known_hosts or a .pub file. */
function parseHostKey(text: string): HostKey {
  const fingerprints = [...text.matchAll(/SHA256:([A-Za-z\d+/]{43})(?![A-Za-z\d+/])/gi)];
  const blobs = [...text.matchAll(/(?:ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\d+)\s+(AAAA[A-Za-z\d+/]{60,}=*)/g)];
  const keys = [
    ...fingerprints.map(([, digest]) => ({ fingerprint: `SHA256:${digest}`, type: typeNamedIn(text) })),
    ...blobs.map(([, blob = '']) => describeKey(Buffer.from(blob, 'base64'))),
  ];
  if (keys[0] && keys.length === 1) return keys[0];
  throw new ReacherError('invalid_input', "expected one SHA256:… fingerprint, or one line with the host's public key");
}

function typeNamedIn(text: string): string | null {
  if (text.includes('(RSA)')) return 'ssh-rsa';
  const bits = /^\s*(256|384|521) .*\(ECDSA\)/.exec(text)?.[1];
  return bits ? `ecdsa-sha2-nistp${bits}` : null;
}

/** Goes by the store alone, because a change must not wait on the tailnet's API. */
async function machineNamed({ db }: Context, name: string): Promise<MachineId> {
  if (await hostByName(db, name)) return { via: 'registered', name };
  const pinned = (await allPins(db)).filter((pin) => pin.via === 'tailnet' && `${pin.name}.`.startsWith(`${name}.`));
  if (pinned[0] && pinned.length === 1) return { via: 'tailnet', name: pinned[0].name };
  if (/^[a-z\d-]+(\.[a-z\d-]+)*\.[a-z]+$/.test(name)) return { via: 'tailnet', name };
  throw new ReacherError('not_found', `There is no host ${name}`, {
    hint: 'A tailnet device that was never reached goes by its whole name: pi.tail1234.ts.net, or pi.headscale.',
  });
}

export const listHostKeys = query({
  name: 'host.keys',
  summary: 'List the pinned keys of hosts and tailnet devices',
  route: 'GET /host-keys',
  who: 'admin',
  input: nothing,
  output: z.array(pinSchema),
  read: async ({ db }) => (await allPins(db)).map(shown),
});

export const pinHostKey = change({
  name: 'host.pin',
  summary: "Pin a host's or device's key ahead of its first use, or accept a changed one",
  route: 'PUT /host-keys/:name',
  who: 'admin',
  input: z.strictObject({
    name: machineName,
    key: z.string().max(8_192).transform(parsedBy(parseHostKey)),
    offered: flag.default(false).describe('Only if this is still the other key that the machine last showed'),
  }),
  output: pinSchema,
  async change(context, { name, key, offered }) {
    const machine = await machineNamed(context, name);
    const before = await pinOf(context.db, machine);
    if (offered && before?.offered?.fingerprint !== key.fingerprint) {
      throw new ReacherError('conflict', `${machine.name} no longer shows that key, so it was not pinned`);
    }
    const known = [before?.key, before?.offered].find((it) => it?.type && it.fingerprint === key.fingerprint);
    const pin = await savePin(context.db, machine, known ?? key, actorName(context.actor));
    return { result: shown(pin), target: machine.name, detail: { ...pin.key, replaced: before?.key.fingerprint } };
  },
});

export const forgetHostKey = change({
  name: 'host.unpin',
  summary: 'Forget a pinned key, so that the next one shown is pinned',
  route: 'DELETE /host-keys/:name',
  who: 'admin',
  input: z.object({ name: machineName }),
  output: removed,
  async change(context, { name }) {
    const pin = await pinOf(context.db, await machineNamed(context, name));
    if (!pin) throw new ReacherError('not_found', `No key is pinned for ${name}`);
    await deletePin(context.db, pin);
    return { result: { removed: pin.name }, target: pin.name, detail: { ...pin.key } };
  },
});
