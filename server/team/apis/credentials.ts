import { z } from 'zod';
import type { Connection } from '../../core/connection.js';
import { describeAuth } from '../../core/connection-auth.js';
import { connectionLabel, credentialBinding } from '../../core/credential.js';
import { fieldSchema, fieldsOf, packCredential } from '../../core/credential-fields.js';
import { callbackUrl } from '../../core/credential-pages.js';
import { secretsIn } from '../../core/credential-secrets.js';
import { ReacherError } from '../../core/errors.js';
import { flag } from '../../core/input.js';
import { emailSchema, isAdmin, type Member } from '../../core/member.js';
import { presetNamed } from '../../core/presets.js';
import { warningAbout } from '../../core/secrets.js';
import { allConnections } from '../../store/connections.js';
import { credentialLabels, deleteCredentials, readCredential, saveCredential } from '../../store/credentials.js';
import { type Context, change, query } from '../operation.js';
import { notFound, removed, scopeOf, subjectOf } from '../subject.js';
import { connectionNamed, connectionNameSchema } from './connections.js';
import { visibleAmong } from './visible.js';

const whose = z.object({
  connection: connectionNameSchema,
  member: emailSchema.optional(),
  shared: flag.default(false),
});
const secretText = z.string().max(16_384);
const credentialSchema = z.object({ connection: z.string(), member: z.string().nullable(), shared: z.boolean() });

/** Undefined for the shared credential. */
async function holderOf(context: Context, { member, shared }: z.infer<typeof whose>): Promise<Member | undefined> {
  if (!shared) return subjectOf(context, member);
  if (member) throw new ReacherError('invalid_input', "A credential is one member's or shared, not both");
  if (!isAdmin(context.actor)) throw new ReacherError('forbidden', 'Only an admin can change a shared credential');
  return undefined;
}

function checkHolder({ name, auth, memberId }: Connection, holder: Member | undefined): void {
  if (auth.type === 'none') throw new ReacherError('invalid_input', `${name} sends no credential: its auth is none`);
  if (memberId && memberId !== holder?.id) {
    throw new ReacherError('invalid_input', `${name} is one member's own, and takes only their credential`);
  }
  if (auth.type === 'oauth-code' && holder) {
    throw new ReacherError('invalid_input', `Members get their credential for ${name} by pressing Connect`, {
      hint: "The OAuth app's client ID and secret are stored as the shared credential.",
    });
  }
}

export const describeCredential = query({
  name: 'credential.describe',
  summary: "Say which fields a connection's credential has, where to get one, and which are stored",
  route: 'GET /credentials/:connection',
  who: 'member',
  input: z.object({ connection: connectionNameSchema }),
  output: z.object({
    connection: z.string(),
    base: z.string().describe('Where the credential is sent'),
    authStyle: z.string(),
    fields: z.array(fieldSchema),
    connect: z.boolean().describe('Members press Connect, and the fields are those of the shared OAuth app'),
    redirectUri: z.string().nullable().describe('To register with the OAuth app'),
    help: z.string().nullable(),
    helpUrl: z.string().nullable(),
    stored: z.object({ own: z.boolean(), shared: z.boolean(), environment: z.boolean() }),
  }),
  async read(context, input) {
    const { db, actor, environment, publicUrl } = context;
    const connection = await connectionNamed(context, input.connection);
    const { name, origin, pathPrefix, auth, source } = connection;
    const preset = presetNamed(connection.preset);
    const has = async (id: string | null): Promise<boolean> =>
      Boolean(await readCredential(db, connectionLabel(connection, id)));
    const connect = auth.type === 'oauth-code';
    return {
      connection: name,
      base: origin + pathPrefix,
      authStyle: describeAuth(auth),
      fields: fieldsOf(auth),
      connect,
      redirectUri: connect ? callbackUrl(publicUrl) : null,
      help: preset?.help ?? null,
      // A self-hosted instance has its own pages.
      helpUrl: (preset?.origin ?? origin) === origin ? (preset?.helpUrl ?? null) : null,
      stored: {
        own: actor.member ? await has(actor.member.id) : false,
        shared: await has(null),
        environment:
          Boolean(actor.member?.owner) && source === 'environment' && environment.ownerCredentials.includes(name),
      },
    };
  },
});

export const listCredentials = query({
  name: 'credential.list',
  summary: 'List which credentials are stored; never their secrets',
  route: 'GET /credentials',
  who: 'member',
  input: z.object({ member: emailSchema.optional() }),
  output: z.array(credentialSchema.extend({ updatedAt: z.date() })),
  async read(context, input) {
    const scope = await scopeOf(context, input.member);
    const { db, environment, actor } = context;
    const visible = new Set((await visibleAmong(context, await allConnections(db, environment))).map((it) => it.name));
    return (await credentialLabels(db, 'connection'))
      .filter(({ name, memberId }) => memberId !== null || isAdmin(actor) || visible.has(name))
      .filter(({ memberId }) => !scope || memberId === null || memberId === scope.id)
      .map(({ name, member, updatedAt }) => ({ connection: name, member, shared: member === null, updatedAt }));
  },
});

export const setCredential = change({
  name: 'credential.set',
  summary: "Store a member's or the shared credential for a connection",
  route: 'PUT /credentials/:connection',
  who: 'member',
  input: whose
    .extend({
      secret: secretText.optional().describe('A token, user:password, or several values as JSON or one a line'),
      fields: z.record(z.string().max(200), secretText).optional().describe('Instead of secret: the values by name'),
    })
    .strict()
    .refine(({ secret, fields }) => (secret === undefined) !== (fields === undefined), 'give either secret or fields'),
  output: credentialSchema.extend({ warning: z.string().optional() }),
  async change(context, input) {
    const holder = await holderOf(context, input);
    const connection = await connectionNamed(context, input.connection);
    checkHolder(connection, holder);
    const label = connectionLabel(connection, holder?.id ?? null);
    const secret = packCredential(connection.auth, input.fields ?? input.secret ?? '');
    await saveCredential(context.db, { ...label, sealed: context.vault.seal(secret, credentialBinding(label)) });
    const result = { connection: connection.name, member: holder?.email ?? null, shared: !holder };
    const warning = warningAbout(secretsIn(secret, connection.auth));
    return { result: { ...result, warning }, target: connection.name, detail: result };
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
