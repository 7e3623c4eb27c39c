import { z } from 'zod';
import { type Connection, connectionSchema } from '../core/connection.js';
import { parseAuth } from '../core/connection-auth.js';
import { ReacherError } from '../core/errors.js';
import { headersSchema } from '../core/headers.js';
import { flag, line, nameSchema, parsedBy } from '../core/input.js';
import { parseBase } from '../core/url.js';
import { allConnections, deleteConnection, saveConnection } from '../store/connections.js';
import { deleteCredentials } from '../store/credentials.js';
import { deleteRulesOnConnection } from '../store/rules.js';
import { type Context, change, query } from './operation.js';
import { fromEnvironment, notFound, nothing, removed } from './subject.js';

/** Wider than a new name: the environment names its connections by host. */
export const connectionNameSchema = line(300).toLowerCase();

export async function connectionNamed({ db, environment }: Context, name: string): Promise<Connection> {
  const connection = (await allConnections(db, environment)).find((it) => it.name === name);
  if (!connection) throw notFound(`connection ${name}`, 'connection');
  return connection;
}

export const listConnections = query({
  name: 'connection.list',
  summary: 'List the connections',
  route: 'GET /connections',
  who: 'admin',
  input: nothing,
  output: z.array(connectionSchema),
  read: async ({ db, environment }) => [...(await allConnections(db, environment))],
});

export const addConnection = change({
  name: 'connection.add',
  summary: 'Add a connection; it grants nothing until a rule names it',
  route: 'POST /connections',
  who: 'admin',
  input: z.strictObject({
    name: nameSchema,
    origin: z.string().transform(parsedBy(parseBase)),
    auth: z.string().transform(parsedBy(parseAuth)).prefault('bearer'),
    headers: headersSchema.default({}),
    private: flag.default(false),
  }),
  output: connectionSchema,
  async change({ db, environment }, { origin: base, ...input }) {
    const connection: Connection = { ...input, ...base, preset: null, memberId: null, source: 'store' };
    const clash = (await allConnections(db, environment)).find(
      ({ name, origin, pathPrefix }) =>
        name === input.name || (origin === base.origin && pathPrefix === base.pathPrefix),
    );
    if (clash) throw new ReacherError('conflict', `There is already a connection ${clash.name}, to ${clash.origin}`);
    await saveConnection(db, connection);
    return { result: connection, target: input.name, detail: { ...base, auth: input.auth, private: input.private } };
  },
});

export const removeConnection = change({
  name: 'connection.remove',
  summary: 'Remove a connection with its credentials and rules',
  route: 'DELETE /connections/:name',
  who: 'admin',
  input: z.object({ name: connectionNameSchema }),
  output: removed,
  async change(context, { name }) {
    const { db } = context;
    if ((await connectionNamed(context, name)).source === 'environment')
      throw fromEnvironment(`The connection ${name}`);
    await deleteCredentials(db, { kind: 'connection', name });
    await deleteRulesOnConnection(db, name);
    await deleteConnection(db, name);
    return { result: { removed: name }, target: name };
  },
});
