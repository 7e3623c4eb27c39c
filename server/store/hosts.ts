import type { Host } from '../core/host.js';
import type { Db } from './db.js';
import { hosts } from './schema/team.js';

export function allHosts(db: Db): Promise<Host[]> {
  return db.select().from(hosts).orderBy(hosts.name);
}
