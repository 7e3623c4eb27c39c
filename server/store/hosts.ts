import { and, eq, inArray, ne, sql } from 'drizzle-orm';
import type { Host } from '../core/host.js';
import type { Db } from './engine/db.js';
import { hosts, rules } from './schema/team.js';

export function allHosts(db: Db): Promise<Host[]> {
  return db.select().from(hosts).orderBy(hosts.name);
}

export async function hostByName(db: Db, name: string): Promise<Host | undefined> {
  return (await db.select().from(hosts).where(eq(hosts.name, name)))[0];
}

/** The hosts that are reached directly through any of these. */
export function hostsBehind(db: Db, names: string[]): Promise<Host[]> {
  return db.select().from(hosts).where(inArray(hosts.via, names)).orderBy(hosts.name);
}

export async function saveHost(db: Db, host: Host): Promise<void> {
  await db.insert(hosts).values(host).onConflictDoUpdate({ target: hosts.name, set: host });
}

/** The rules that open it by name go too, so that a later host of that name inherits no access. Denies stay. */
export async function deleteHost(db: Db, name: string): Promise<void> {
  await db.delete(rules).where(and(ne(rules.effect, 'deny'), sql`${rules.target}->>'host' = ${name}`));
  await db.delete(hosts).where(eq(hosts.name, name));
}
