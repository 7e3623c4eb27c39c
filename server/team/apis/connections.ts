import { z } from 'zod';
import { type Connection, connectionSchema, destinationOf, optionsOf } from '../../core/connection.js';
import { describeAuth } from '../../core/connection-auth.js';
import { ReacherError } from '../../core/errors.js';
import { line } from '../../core/input.js';
import { isAdmin } from '../../core/member.js';
import { describeRule, type Rule, rulesOn } from '../../core/rule.js';
import { misspelling, namedBy } from '../../policy/spelling.js';
import {
  allConnections,
  connectionsLike,
  deleteConnection,
  saveConnection,
  usableConnections,
} from '../../store/connections.js';
import { deleteCredentials } from '../../store/credentials.js';
import { allMembers } from '../../store/members.js';
import { allRules, deleteRulesOnConnection } from '../../store/rules.js';
import { type Context, change, query } from '../operation.js';
import { fromEnvironment, notFound, nothing, removed, subjectOf } from '../subject.js';
import { newConnection, newConnectionSchema, settingsSchema, withSettings } from './connection-input.js';
import { checkVia } from './connection-routes.js';
import { checkOwn, ownName } from './own-connections.js';
import { visibleAmong } from './visible.js';

/** It takes more than a new connection's name may be, because the settings name theirs by host. */
export const connectionNameSchema = line(300).toLowerCase();

/** One that a member cannot reach gets the same answer as one that does not exist. */
export async function connectionNamed(context: Context, name: string): Promise<Connection> {
  const named = (await connectionsLike(context.db, context.environment, { name })).filter((it) => it.name === name);
  const [connection] = await visibleAmong(context, named.slice(0, 1));
  if (!connection) throw notFound(`connection ${name}`, 'connection');
  return connection;
}

async function changeable(context: Context, name: string): Promise<Connection> {
  const connection = await connectionNamed(context, name);
  if (!connection.memberId && !isAdmin(context.actor)) throw new ReacherError('forbidden', 'Only an admin can do this');
  if (connection.source === 'environment') throw fromEnvironment(`The connection ${name}`);
  return connection;
}

/** Stores a new connection, or one in place of `replaced`. */
async function store(context: Context, connection: Connection, replaced?: string): Promise<void> {
  const { db, environment } = context;
  const rivals = connection.memberId ? allConnections(db, environment) : connectionsLike(db, environment, connection);
  const others = (await rivals).filter(({ name }) => name !== replaced);
  if (connection.memberId) await checkOwn(context, connection, others);
  await checkVia(db, connection);
  const placeOf = ({ memberId, origin, pathPrefix }: Connection): string => `${memberId} ${origin}${pathPrefix}`;
  const clash =
    others.find((it) => it.name === connection.name || placeOf(it) === placeOf(connection)) ??
    // A connection from the settings keeps its name even while a stored one hides it, because its rules go by that name.
    environment.connections.find(({ name }) => name === connection.name);
  if (clash) throw new ReacherError('conflict', `There is already a connection ${clash.name}, to ${clash.origin}`);
  await saveConnection(db, connection);
}

/** A deny or an ask on a path under the old base would guard nothing under the new one. */
async function refuseToStrandGuards({ db }: Context, before: Connection, after: Connection): Promise<void> {
  const works = (rule: Rule, connection: Connection): boolean => !misspelling(rule, namedBy([], [connection]));
  const guards = rulesOn('connection', await allRules(db)).filter(({ effect }) => effect !== 'allow');
  const stranded = guards.find((rule) => works(rule, before) && !works(rule, after));
  if (!stranded) return;
  throw new ReacherError('conflict', `The rule "${describeRule(stranded)}" would be outside ${after.pathPrefix}`, {
    hint: 'Remove the rule, change the connection, and add the rule with its new path. One apply with --prune does all three at once.',
  });
}

const warnedSchema = connectionSchema.extend({ warning: z.string().optional().describe('Why its calls will fail') });

function warned({ reach }: Context, connection: Connection): z.infer<typeof warnedSchema> {
  return { ...connection, warning: reach.http.addressWarning(connection) };
}

function detailOf(connection: Connection): Record<string, unknown> {
  const { origin, pathPrefix, auth, headers, preset } = connection;
  return { origin, pathPrefix, auth, preset, ...optionsOf(connection), headers: Object.keys(headers) };
}

export const listConnections = query({
  name: 'connection.list',
  summary: 'List the connections: all for an admin, and for a member their own and those that a rule opens to them',
  route: 'GET /connections',
  who: 'member',
  input: nothing,
  output: z.array(
    warnedSchema.extend({
      authStyle: z.string(),
      member: z.string().nullable().describe('Whose own connection it is'),
      usable: z
        .boolean()
        .describe(
          "False for a member's own while those are off, or once the team has its host; and where a setting has the name",
        ),
    }),
  ),
  async read(context) {
    const { db, environment } = context;
    const usable = new Set((await usableConnections(db, environment)).map(({ name }) => name));
    const visible = await visibleAmong(context, await allConnections(db, environment));
    const members = visible.some(({ memberId }) => memberId) ? await allMembers(db) : [];
    const emails = new Map(members.map(({ id, email }) => [id, email]));
    return visible.map((connection) => ({
      ...warned(context, connection),
      authStyle: describeAuth(connection.auth),
      member: connection.memberId && (emails.get(connection.memberId) ?? null),
      usable: usable.has(connection.name),
    }));
  },
});

export const addConnection = change({
  name: 'connection.add',
  summary: 'Add a connection; it grants nothing until a rule names it',
  route: 'POST /connections',
  who: 'admin',
  input: newConnectionSchema,
  output: warnedSchema,
  async change(context, { name, preset, ...settings }) {
    const connection = newConnection(name, preset, settings);
    await store(context, connection);
    return { result: warned(context, connection), target: name, detail: detailOf(connection) };
  },
});

export const addOwnConnection = change({
  name: 'connection.add_own',
  summary: 'Add a connection to a public origin for yourself alone; its name gets a suffix',
  route: 'POST /own-connections',
  who: 'member',
  input: newConnectionSchema,
  output: warnedSchema,
  async change(context, { name, preset, ...settings }) {
    const member = await subjectOf(context);
    const connection = { ...newConnection(ownName(name, member), preset, settings), memberId: member.id };
    await store(context, connection);
    return { result: warned(context, connection), target: connection.name, detail: detailOf(connection) };
  },
});

export const editConnection = change({
  name: 'connection.edit',
  summary: 'Change a connection; credentials that were stored for another destination are deleted',
  route: 'PATCH /connections/:name',
  who: 'member',
  input: settingsSchema.extend({ name: connectionNameSchema }),
  output: warnedSchema.extend({ clearedCredentials: z.number() }),
  async change(context, { name, ...settings }) {
    const before = await changeable(context, name);
    const after = withSettings(before, settings);
    await store(context, after, name);
    if (after.pathPrefix !== before.pathPrefix) await refuseToStrandGuards(context, before, after);
    const moved = destinationOf(after) !== destinationOf(before);
    const clearedCredentials = moved ? await deleteCredentials(context.db, { kind: 'connection', name }) : 0;
    return {
      result: { ...warned(context, after), clearedCredentials },
      target: name,
      detail: { ...detailOf(after), clearedCredentials },
    };
  },
});

export const removeConnection = change({
  name: 'connection.remove',
  summary: 'Remove a connection with its credentials and rules',
  route: 'DELETE /connections/:name',
  who: 'member',
  input: z.object({ name: connectionNameSchema }),
  output: removed,
  async change(context, { name }) {
    const { db, actor } = context;
    await changeable(context, name);
    await deleteCredentials(db, { kind: 'connection', name });
    // A member cannot shed an admin's deny by removing their connection and adding it again.
    if (isAdmin(actor)) await deleteRulesOnConnection(db, name);
    await deleteConnection(db, name);
    return { result: { removed: name }, target: name };
  },
});
