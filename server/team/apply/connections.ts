import { type Connection, optionsOf } from '../../core/connection.js';
import { connectionLabel, credentialBinding } from '../../core/credential.js';
import { packCredential } from '../../core/credential-fields.js';
import { ReacherError } from '../../core/errors.js';
import { parseInput } from '../../core/input.js';
import { describeReference, type Reference } from '../../core/team-file.js';
import { allConnections } from '../../store/connections.js';
import { readCredential } from '../../store/credentials.js';
import { sameSecret } from '../../vault/tokens.js';
import { newConnection } from '../apis/connection-input.js';
import { addConnection, editConnection, removeConnection } from '../apis/connections.js';
import { removeCredential, setCredential } from '../apis/credentials.js';
import type { Context } from '../operation.js';
import { changedFields, writeConnection } from './entries.js';
import type { TeamFile } from './file.js';
import type { Pass } from './pass.js';

/** Neither the environment's nor a member's own. */
export async function teamConnections({ db, environment }: Context): Promise<Connection[]> {
  return (await allConnections(db, environment)).filter(({ source, memberId }) => source === 'store' && !memberId);
}

export async function pruneConnections(pass: Pass, { connections }: TeamFile): Promise<void> {
  const wanted = new Set(connections?.map(({ name }) => name));
  for (const { name } of await teamConnections(pass.context)) {
    if (wanted.has(name)) continue;
    await pass.extra('connection', name, connections, () => pass.perform(removeConnection, { name }));
  }
}

export async function applyConnections(
  pass: Pass,
  file: TeamFile,
  secrets: ReadonlyMap<string, string>,
): Promise<void> {
  const stored = new Map((await teamConnections(pass.context)).map((it) => [it.name, it]));
  await pass.each('connections', file.connections, async ({ credential, ...draft }) => {
    const { name, preset, ...settings } = draft;
    const wanted = newConnection(name, preset, settings);
    const before = stored.get(name);
    if (before) await update(pass, before, wanted);
    else {
      await pass.perform(addConnection, draft);
      pass.report('add', 'connection', name, changedFields(undefined, writeConnection(wanted)));
    }
    await applyCredential(pass, wanted, credential, secrets.get(name));
  });
}

async function update(pass: Pass, before: Connection, wanted: Connection): Promise<void> {
  const { name, origin, pathPrefix, auth } = wanted;
  const details = changedFields(writeConnection(before), writeConnection(wanted));
  if (details.length === 0) return;
  if (before.preset !== wanted.preset) {
    throw new ReacherError('conflict', `The preset of ${name} is ${before.preset ?? 'none'}, and cannot change`, {
      hint: `Give the new connection another name, or first pass: reacher connection remove ${name}`,
    });
  }
  // An edit keeps the options that it is not given, while the file's entry is the whole connection.
  const dropped = before.auth.type === auth.type ? Object.keys(before.auth).map((key) => [key, undefined]) : [];
  const { clearedCredentials } = await pass.perform(editConnection, {
    name,
    origin: { origin, pathPrefix },
    auth: { ...Object.fromEntries(dropped), ...auth },
    ...optionsOf(wanted),
  });
  if (clearedCredentials > 0) details.push(`credentials deleted with the old destination: ${clearedCredentials}`);
  pass.report('change', 'connection', name, details);
}

async function applyCredential(
  pass: Pass,
  connection: Connection,
  reference: Reference | undefined,
  secret: string | undefined,
): Promise<void> {
  const { db, vault } = pass.context;
  const { name, auth } = connection;
  const whose = { connection: name, shared: true };
  const stored = await readCredential(db, connectionLabel(connection, null));
  if (!reference) {
    if (stored) await pass.extra('credential', name, true, () => pass.perform(removeCredential, whose));
    return;
  }
  const source = describeReference(reference);
  if (secret === undefined) {
    if (stored) return pass.report('keep', 'credential', name, [`${source} is missing or empty`]);
    throw new ReacherError('invalid_input', `${name} has no shared credential, and ${source} is missing or empty`, {
      hint: 'Provide it where the CLI runs, or take "credential" out of the entry.',
    });
  }
  const present = stored && vault.open(stored.sealed, credentialBinding(stored)).toString();
  if (present && sameSecret(present, packCredential(auth, secret))) return;
  const { warning } = await pass.perform(setCredential, parseInput(setCredential.input, { ...whose, secret }));
  pass.report(stored ? 'change' : 'add', 'credential', name, [`from ${source}`, ...(warning ? [warning] : [])]);
}
