import { eq, inArray, isNotNull, or, type SQL } from 'drizzle-orm';
import type { Access, Environment } from '../core/access.js';
import { type Connection, originsOf, teamConnectionOn } from '../core/connection.js';
import type { Db } from './engine/db.js';
import { connections } from './schema/team.js';
import { readSwitches } from './switches.js';

/** Every connection. One in the store hides one from the settings with its name, or its origin and path. */
export function allConnections(db: Db, environment: Environment): Promise<Access['connections']> {
  return selectConnections(db, environment);
}

/** Those with this name or origin, among a few others: the ones from the settings, and whichever may hide them. */
export function connectionsLike(
  db: Db,
  environment: Environment,
  like: { name: string; origin?: string },
): Promise<Access['connections']> {
  const wanted = [like, ...environment.connections];
  const byName = inArray(
    connections.name,
    wanted.map(({ name }) => name),
  );
  const byOrigin = inArray(
    connections.origin,
    wanted.flatMap(({ origin }) => origin ?? []),
  );
  return selectConnections(db, environment, or(byName, byOrigin));
}

async function selectConnections(db: Db, environment: Environment, where?: SQL): Promise<Access['connections']> {
  const rows = await db.select().from(connections).where(where).orderBy(connections.name);
  const stored = rows.map((row): Connection => ({ ...row, source: 'store' }));
  const hidden = ({ name, origin }: Connection): boolean =>
    stored.some((it) => it.memberId === null && (it.name === name || (it.origin === origin && !it.pathPrefix)));
  return [...stored, ...environment.connections.filter((connection) => !hidden(connection))];
}

/**
 * Without members' own connections while the switch is off, or where the team has since taken their host. Also without one
 * that a replica with other settings stored under a name from these, whose rules would open it.
 */
export async function usableConnections(db: Db, environment: Environment): Promise<Access['connections']> {
  const all = await allConnections(db, environment);
  const { ownConnections } = await readSwitches(db);
  const isTaken = (own: Connection): boolean => originsOf(own).some((origin) => teamConnectionOn(origin, all));
  const usurps = ({ source, name }: Connection): boolean =>
    source === 'store' && environment.connections.some((it) => it.name === name);
  return all.filter((it) => (it.memberId === null ? !usurps(it) : ownConnections && !isTaken(it)));
}

/** Those that go through this host last, or through any. */
export function connectionsThrough(db: Db, host?: string): Promise<Pick<Connection, 'name' | 'origin' | 'via'>[]> {
  const { name, origin, via } = connections;
  return db
    .select({ name, origin, via })
    .from(connections)
    .where(host ? eq(via, host) : isNotNull(via))
    .orderBy(name);
}

export async function saveConnection(db: Db, { source: _, ...row }: Connection): Promise<void> {
  await db.insert(connections).values(row).onConflictDoUpdate({ target: connections.name, set: row });
}

export async function deleteConnection(db: Db, name: string): Promise<void> {
  await db.delete(connections).where(eq(connections.name, name));
}
