import { z } from 'zod';
import { destinationOf } from '../core/connection.js';
import { type CredentialLabel, credentialBinding } from '../core/credential.js';
import { ReacherError } from '../core/errors.js';
import { flag, line } from '../core/input.js';
import { emailSchema, isAdmin, type Member } from '../core/member.js';
import { credentialLabels, deleteCredentials, saveCredential } from '../store/credentials.js';
import { connectionNamed, connectionNameSchema } from './connections.js';
import { type Context, change, query } from './operation.js';
import { notFound, removed, scopeOf, subjectOf } from './subject.js';

const whose = z.object({
  connection: connectionNameSchema,
  member: emailSchema.optional(),
  shared: flag.default(false),
});
const credentialSchema = z.object({ connection: z.string(), member: z.string().nullable(), shared: z.boolean() });

/** Undefined for the shared credential. */
async function holderOf(context: Context, { member, shared }: z.infer<typeof whose>): Promise<Member | undefined> {
  if (!shared) return subjectOf(context, member);
  if (member) throw new ReacherError('invalid_input', "A credential is one member's or shared, not both");
  if (!isAdmin(context.actor)) throw new ReacherError('forbidden', 'Only an admin can change a shared credential');
  return undefined;
}

export const listCredentials = query({
  name: 'credential.list',
  summary: 'List which credentials are stored; never their secrets',
  route: 'GET /credentials',
  who: 'member',
  input: z.object({ member: emailSchema.optional() }),
  output: z.array(credentialSchema.extend({ updatedAt: z.date() })),
  async read(context, input) {
    const scope = await scopeOf(context, input.member);
    return (await credentialLabels(context.db, 'connection'))
      .filter(({ memberId }) => !scope || memberId === null || memberId === scope.id)
      .map(({ name, member, updatedAt }) => ({ connection: name, member, shared: member === null, updatedAt }));
  },
});

export const setCredential = change({
  name: 'credential.set',
  summary: "Store a member's or the shared credential for a connection",
  route: 'PUT /credentials/:connection',
  who: 'member',
  input: whose.extend({ secret: line(16_384) }).strict(),
  output: credentialSchema,
  async change(context, input) {
    const holder = await holderOf(context, input);
    const connection = await connectionNamed(context, input.connection);
    const label: CredentialLabel = {
      kind: 'connection',
      name: connection.name,
      memberId: holder?.id ?? null,
      destination: destinationOf(connection),
    };
    await saveCredential(context.db, { ...label, sealed: context.vault.seal(input.secret, credentialBinding(label)) });
    const result = { connection: connection.name, member: holder?.email ?? null, shared: !holder };
    return { result, target: connection.name, detail: result };
  },
});

export const removeCredential = change({
  name: 'credential.remove',
  summary: 'Delete a stored credential',
  route: 'DELETE /credentials/:connection',
  who: 'member',
  input: whose,
  output: removed,
  async change(context, input) {
    const holder = await holderOf(context, input);
    const name = input.connection;
    const count = await deleteCredentials(context.db, { kind: 'connection', name, memberId: holder?.id ?? null });
    if (count === 0) throw notFound(`such credential for ${name}`, 'credential');
    return { result: { removed: name }, target: name, detail: { member: holder?.email ?? null, shared: !holder } };
  },
});
