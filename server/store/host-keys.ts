import { and, eq, isNotNull, type SQL, sql } from 'drizzle-orm';
import type { HostKey, MachineId } from '../core/host.js';
import type { PinStore } from '../core/ports/ssh.js';
import type { AuditWriter } from './audit/writer.js';
import { type Db, only } from './engine/db.js';
import { inChange } from './engine/revision.js';
import { hostKeys } from './schema/machines.js';

export type Pin = typeof hostKeys.$inferSelect;

function of({ via, name }: MachineId): SQL | undefined {
  return and(eq(hostKeys.via, via), eq(hostKeys.name, name));
}

export function allPins(db: Db): Promise<Pin[]> {
  return db.select().from(hostKeys).orderBy(hostKeys.name);
}

export async function pinOf(db: Db, machine: MachineId): Promise<Pin | undefined> {
  return (await db.select().from(hostKeys).where(of(machine)))[0];
}

export async function savePin(db: Db, { via, name }: MachineId, key: HostKey, pinnedBy: string): Promise<Pin> {
  const set = { key, pinnedBy, offered: null, pinnedAt: new Date() };
  const insert = db.insert(hostKeys).values({ via, name, ...set });
  return only(await insert.onConflictDoUpdate({ target: [hostKeys.via, hostKeys.name], set }).returning());
}

export async function deletePin(db: Db, machine: MachineId): Promise<void> {
  await db.delete(hostKeys).where(of(machine));
}

export function createPinStore(db: Db, audit: AuditWriter): PinStore {
  const byMachine = db
    .select({ key: hostKeys.key })
    .from(hostKeys)
    .where(and(eq(hostKeys.via, sql.placeholder('via')), eq(hostKeys.name, sql.placeholder('name'))))
    .prepare('host_key');

  return {
    pinned: async ({ via, name }) => (await byMachine.execute({ via, name }))[0]?.key,
    pinFirst: (machine, key, member) =>
      inChange(db, async (tx) => {
        const earlier = await pinOf(tx, machine);
        if (earlier) return earlier.key;
        await savePin(tx, machine, key, 'first use');
        await audit.appendIn(tx, {
          kind: 'admin',
          action: 'host.pin',
          member: member.email,
          client: 'first use',
          target: machine.name,
          outcome: 'ok',
          detail: { ...key },
        });
        return key;
      }),
    async noteOffered(machine, offered) {
      await db
        .update(hostKeys)
        .set({ offered })
        .where(and(of(machine), offered ? undefined : isNotNull(hostKeys.offered)));
    },
  };
}
